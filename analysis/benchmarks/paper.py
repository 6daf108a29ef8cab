"""What a benchmark's own paper prints: its table's columns, its published rows, and its citation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Column:
    """One metric of a task, under `heading`. With a `facet` it stands for a column for each of that facet's groups."""

    task: str
    metric: str
    heading: str = ""
    span: str = ""  # A heading above several columns.
    facet: str = "overall"
    groups: Mapping[str, str] = field(default_factory=dict)  # The known groups in order, each with its heading.


@dataclass(frozen=True)
class Published:
    """Scores that others measured, and the setting that they were measured in."""

    rows: pd.DataFrame  # `model`, `kind` (Human or Published model), and a column for each metric or group.
    items: int
    frames: str
    prompt: str  # How our default prompt differs from theirs, if it does.
    note: str
    digits: int = 1  # After the point, as they were published.


@dataclass(frozen=True)
class Citation:
    """A paper. Each of `authors` is written as "Family, Given"."""

    key: str
    title: str
    authors: Sequence[str]
    year: int
    arxiv: str = ""

    @property
    def bibtex(self) -> str:
        """Its entry for a .bib file."""
        fields = {"title": f"{{{self.title}}}", "author": " and ".join(self.authors), "year": str(self.year)}
        if self.arxiv:
            fields["journal"] = f"arXiv preprint arXiv:{self.arxiv}"
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        return f"@{'article' if self.arxiv else 'misc'}{{{self.key},\n{lines}}}\n"


@dataclass(frozen=True)
class Paper:
    """With no `columns`, a table has each facet's groups and the headline metrics."""

    columns: Sequence[Column] = ()
    citation: Citation | None = None
    note: str = ""  # For the table's caption.
    size: int = 0  # The items of the whole release, if known.
