"""The kinds of answer. Each reads and grades replies, names its metrics, and says what is wrong with an answer."""

from analysis.kinds.base import Kind
from analysis.kinds.captions import DenseCaptions
from analysis.kinds.choice import Choice
from analysis.kinds.free_text import FreeText
from analysis.kinds.intervals import Intervals
from analysis.kinds.number import Number

# What `from_table(task=...)` takes by name, and what a stored run is scored with.
KINDS: dict[str, Kind] = {
    Choice.name: Choice(),
    Intervals.name: Intervals(),
    Number.name: Number(),
    FreeText.name: FreeText(),
    DenseCaptions.name: DenseCaptions(),
}
