"""An item's clip on this machine, and the frames of it that a model saw."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.benchmarks.dataset import Dataset
from analysis.core.records import Item
from analysis.runs.store import Run
from analysis.video.clip import Clip, Sampling, VideoError
from analysis.video.reading import read_clip

_EVENLY = 8  # Frames to show where it is not known which the model saw.


@dataclass(frozen=True)
class Footage:
    """A video file or a folder of frames. The item may be about a part of it."""

    item: Item
    path: Path
    warning: str

    @classmethod
    def of(cls, data: Dataset, item: Item) -> "Footage":
        """Raises a VideoError that says what to do, where the clip is not at hand."""
        if "video" not in item:
            raise VideoError("the run does not say which video this item is about.")
        found = replace(data, items=pd.DataFrame([item])).videos(search=True).iloc[0]
        if found["path"] is None:
            where = f"is not in {data.video_root}" if data.video_root else "is not at hand"
            raise VideoError(f"the video {item['video']} {where}. Give evaluate the videos' folder as video_root.")
        is_other = found["state"] == "wrong checksum"
        return cls(item, found["path"], "This file's SHA-256 is not the release's." if is_other else "")

    def read(self, sampling: Sampling) -> Clip:
        """Frames of the part that the item is about."""
        return read_clip(self.path, sampling.of(self.item))

    def seen(self, run: Run, size: int, times: Any) -> tuple[Clip, str]:
        """The frames that a run's model saw at `times`, and what they are. Where it saw none, evenly spaced ones."""
        settings = run.settings
        if not times:
            why = "This run does not record which frames the model saw"
            if settings.get("frames") == 0:
                why = "The model saw no frames"
            return self.read(Sampling(_EVENLY, size=size)), f"{why}. These are evenly spaced."
        clip = self.read(Sampling(settings.get("frames"), settings.get("fps"), size, settings.get("decoder") or "av"))
        if len(clip.times) != len(times) or not np.allclose(clip.times, sorted(times), atol=1e-3):
            return clip, "These are not the frames that the model saw: the video differs from the run's."
        caption = f"The {len(times)} frames that the model saw."
        if (order := settings.get("frame_order", "forward")) != "forward":
            caption += f" It was shown them {order}."
        return clip, caption
