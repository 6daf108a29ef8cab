"""Runs of one model that differ in one setting."""

import pandas as pd

from analysis.results.scored import Scored
from analysis.runs import settings
from analysis.runs.store import Run
from analysis.stats.paired import turned

_WHEN_UNSET = {"frame_order": "forward"}
_BASES = ("no video", "default", "unset", "forward")


def _setting(first: Run, second: Run) -> str | None:
    """The one setting in which two runs of one model differ. Other data is other questions, and no ablation."""
    if first.model != second.model or ("imported" in first.settings) != ("imported" in second.settings):
        return None
    names = settings.differing(first, second)
    return names[0] if len(names) == 1 and names != ["data"] else None


def _names(runs: dict[str, Run], setting: str) -> dict[str, str]:
    """Each run's label without the setting that varies, and with those that are held fixed."""
    return dict(zip(runs, settings.labels(list(runs.values()), without=setting), strict=True))


def changes(by_benchmark: dict[str, dict[str, Scored]], leads: pd.DataFrame) -> pd.DataFrame:
    """The difference that each `change` of one setting makes: more minus less, and a change minus the default."""
    rows = []
    for benchmark, scored in by_benchmark.items():
        runs, pairs = {label: one.run for label, one in scored.items()}, leads[leads["benchmark"] == benchmark]
        shown = dict(zip(runs, settings.shown(list(runs.values())), strict=True))
        for pair, other_way in zip(pairs.to_dict("records"), turned(pairs).to_dict("records"), strict=True):
            if setting := _setting(runs[pair["model_a"]], runs[pair["model_b"]]):
                values = (
                    shown[pair[side]].get(setting, _WHEN_UNSET.get(setting, "unset")) for side in ("model_a", "model_b")
                )
                a, b = ("no video" if (setting, value) == ("frames", "0") else value for value in values)
                if b not in _BASES and (a in _BASES or (len(a), a) < (len(b), b)):
                    a, b, pair = b, a, other_way
                rows.append(pair | {"model": _names(runs, setting)[pair["model_a"]], "change": f"{setting}: {a} − {b}"})
    table = pd.DataFrame(rows, columns=["model", "change", *leads.columns.drop(["model_a", "model_b"])])
    return table.sort_values(["title", "model", "change"], ignore_index=True)


def frame_curves(by_benchmark: dict[str, dict[str, Scored]], ranking: pd.DataFrame) -> pd.DataFrame:
    """The scores of each set of ranked runs that differ in nothing but their `frames`. `curve` names the set."""
    parts = []
    for benchmark, scored in by_benchmark.items():
        runs = {label: one.run for label, one in scored.items()}
        frames = {label: run.settings.get("frames") for label, run in runs.items() if "fps" not in run.settings}
        counted = sorted(
            (label for label in frames if frames[label] is not None), key=lambda label: int(frames[label] or 0)
        )
        # A run with no video belongs to every curve of its model.
        curves = {
            tuple(other for other in counted if other == label or _setting(runs[label], runs[other]) == "frames")
            for label in counted
            if frames[label]
        }
        for curve in sorted(curve for curve in curves if len(curve) > 1):
            points = ranking[(ranking["benchmark"] == benchmark) & ranking["model"].isin(curve)]
            points = points.assign(
                frames=points["model"].map(frames).astype(int), curve=_names(runs, "frames")[curve[-1]]
            )
            parts.append(points.sort_values("frames", kind="stable"))
    return pd.concat(parts, ignore_index=True) if parts else ranking.head(0).assign(frames=0, curve="")
