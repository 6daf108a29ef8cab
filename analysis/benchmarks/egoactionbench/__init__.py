"""EgoActionBench: what each hand does, and when, in first-person video.

published/ has the tables of arXiv 2611.03646, protocol version 5.5. Flora is in the paper's Table 3 only, and not on
the benchmark's site.
"""

import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.egoactionbench.annotations import TASK, read_episodes
from analysis.benchmarks.paper import Citation, Column, Paper, Published
from analysis.benchmarks.release import Release
from analysis.core.records import Item
from analysis.judges.embedded import FIELDS
from analysis.kinds import DenseCaptions
from analysis.parameters import Parameters, setting

# The paper's rules in our words. Like its prompt, this gives the clip's length and not the frames' times.
_PROMPT = """This first-person video is {duration} seconds long. List what the camera wearer's hands do.

- Give each atomic action its own segment. Holding something is an action; idle time gets no segment.
- Start a new segment when the action, the object, the contact or the dominant motion changes. While none of them \
changes, keep one segment.
- Left and right are the wearer's own, anatomical left and right, wherever a hand is in the picture.
- Segment each hand by itself. The two hands' segments need not start or end together.
- Use both_hands only while both hands touch the same object, and still list each hand's own action.
- A caption is a short English phrase that names the action, the object, and the tool if there is one. Say what is \
seen, and not what the wearer intends.
- Times are in seconds, from 0 to {duration}. An action that lasts to the end of the video ends at exactly {duration}.
- Sort each list by start. The list of a hand that stays idle is empty.

For example, in another video of 5 seconds the left hand holds a notebook throughout, and the right hand takes a \
stamp and presses it down:
{"left_hand": [{"start": 0, "end": 5, "caption": "Hold the notebook."}], \
"right_hand": [{"start": 0.8, "end": 1.6, "caption": "Pick up the stamp."}, \
{"start": 2.1, "end": 3.4, "caption": "Press the stamp onto the notebook."}], "both_hands": []}

{instruction}"""
_EPISODES = 1407
_PAPER = Paper(
    columns=(
        Column(TASK, "EgoActionScore", "EgoActionScore"),
        *(Column(TASK, name, name, "Timing") for name in ("m_tIoU", "F1", "Temporal")),
        *(Column(TASK, name, name, "Meaning") for name in ("Hand", *FIELDS, "Semantic")),
    ),
    note="n counts actions.",
    size=_EPISODES,
    citation=Citation(
        "shen2026egoactionbench",
        "EgoActionBench: Benchmarking Dense Action Captioning for Egocentric Human Videos",
        ("Shen, Yujiao", "Song, Jiahe", "Li, Haitian", "Yang, Jingkang", "Liu, Ziwei"),
        2026,
        "2611.03646",
    ),
)


class EgoActionBenchParameters(Parameters):
    """What EgoActionBench adds."""

    derive_fields: bool = setting(
        False, "Where an action's `facet` has an unknown shape, derive its fields from the caption. The report says so"
    )


class EgoActionBench(Benchmark):
    """Dense captions for each hand, scored by their timing and by a judge of their words."""

    name, title, hub = "egoactionbench", "EgoActionBench", "play0718/EgoActionBench"
    annotations = ("annotations.jsonl",)
    paper = _PAPER
    facets = ("source", "hand", "duration_bin", "threshold")
    stratum = "source"
    data_parameters = EgoActionBenchParameters
    optional_parameters = ("judge",)
    kinds = {TASK: DenseCaptions()}
    varying_fields = ()
    frames, fps = None, 2
    max_tokens = {TASK: DenseCaptions.max_tokens}
    templates = {TASK: _PROMPT}
    instructions = {TASK: DenseCaptions.instruction}

    def published_beside(self, items: pd.DataFrame, judge: str) -> Published | str:
        if "qwen3-32b" not in judge.lower():
            return "Human and published rows are left out, since every column depends on their judge, Qwen3-32B."
        rows = self.published()
        rows["kind"] = rows["group"].where(rows["group"] == "Human", "Published model")
        note = "Published rows are from the benchmark's paper, whose judge has the authors' prompt and not ours."
        return Published(rows, _EPISODES, "2 a second", "our wording of the prompt", note)

    def read(self, release: Release, parameters: EgoActionBenchParameters) -> list[Item]:
        return read_episodes(release, parameters.derive_fields)


BENCHMARK = EgoActionBench()
