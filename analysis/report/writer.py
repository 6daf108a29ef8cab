"""A report's folder. What a notebook adds is saved there, shown in the notebook, and gathered into report.html."""

import json
import platform
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display
from markupsafe import Markup
from matplotlib import pyplot
from matplotlib.figure import Figure
from pandas.io.formats.style import Styler

from analysis.core import notebook_cells, progress
from analysis.core.errors import InputError, some_of
from analysis.core.files import slug, write_text
from analysis.core.frontend import as_typed
from analysis.core.notes import SYNTHETIC, Note, caveat, caveat_of, joined, lines, marked
from analysis.report import figures, latex, page, tables
from analysis.report.folders import Destination, files_in
from analysis.report.listings import Listing
from analysis.report.page import Block, bullets, image, protected, small
from analysis.report.showing import Shown
from analysis.report.words import title

_PACKAGES = "action-analysis numpy pandas scipy statsmodels scikit-learn datasets av decord torch transformers peft"
_SHOWN_ROWS = 60
_LISTED_ROWS = 12
_ABOUT, _WHY_EMPTY = "about the section", "why it is empty"  # Names of blocks.
_FINDINGS = "Findings"


@dataclass
class _Cell:
    """What a notebook's cell has added, and in which section it began."""

    execution: int
    heading: str
    published: bool
    blocks: list[tuple[str, str]] = field(default_factory=list)  # Each one's section and name.
    files: list[str] = field(default_factory=list)


class Report:
    """`add` saves and shows a figure or a table, in a draft. `finish` writes the page and puts all in `folder`.

    `colours` gives each model its colour, and works as seaborn's `palette`.
    """

    def __init__(
        self,
        destination: Destination,
        heading: str,
        scores: pd.DataFrame,
        notes: list[Note],
        provenance: dict[str, Any],
    ) -> None:
        """The page opens with `scores` and `notes`. Those notes that are caveats go onto every figure and table."""
        self.folder = destination.folder()
        self._destination, self._title, self.caveat = destination, heading, caveat(notes)
        self._synthetic = destination.synthetic
        marks = {"synthetic": self._synthetic, "caveat": self.caveat or None, "selection": destination.selection}
        self._provenance = marks | provenance | {"versions": _versions()}
        self.upper_bound = ""  # Said under each table that does not itself count the unread replies.
        self.terms = ""  # Said under the page's title: what the benchmark's codes stand for.
        self.listings: list[Listing] = []  # The items that the page can search.
        self.colours: dict[str, str] = {}  # Each model's, for `palette=` in our plots and in seaborn's.
        self._files: dict[str, None] = {}
        self._latex_captions: dict[str, str] = {}  # By name: what the user wrote in LaTeX, in place of our words.
        self._scores, self._notes, self._has_findings = scores, notes, False
        self._sections: dict[str, dict[str, Block]] = {}
        self._cells: dict[str, _Cell] = {}  # By the id that JupyterLab gives a cell.
        self._opened_at = len(notebook_cells.cells_run())
        self._heading, self._published = _FINDINGS, False
        with self._writing():
            if destination.out_dir:  # So that a folder which cannot be made is refused before the work.
                self.folder.mkdir(parents=True, exist_ok=True)
            self._draft = Path(tempfile.mkdtemp(prefix="report-"))
        weakref.finalize(self, shutil.rmtree, self._draft, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder} ({error.strerror}). The replies are stored: free some space or give "
                "`-p out_dir` another folder, and run again."
            ) from None

    def _running_cell(self) -> _Cell:
        """The record of the cell that is running. One that runs again first loses all that it added before."""
        executed, cell_id = notebook_cells.cells_run(), notebook_cells.cell_id()
        if any(cell.startswith(notebook_cells.MARKER) for cell in executed[self._opened_at :]):
            notebook_cells.stop("The cell of parameters has run since these results were made. Run the cell below it.")
        cell = self._cells.get(cell_id or "")
        if cell and cell.execution == len(executed):
            return cell
        if cell:
            self._heading, self._published = cell.heading, cell.published
            for heading, name in cell.blocks:
                self._sections[heading].pop(name, None)
            for name in cell.files:
                self._files.pop(name, None)
        cell = _Cell(len(executed), self._heading, self._published)
        self._cells |= {cell_id: cell} if cell_id else {}
        return cell

    def _claim(self, block: str, name: str) -> None:
        """Refuse a name whose files are another section's."""
        self._running_cell()
        for heading, blocks in self._sections.items():
            if block in blocks and heading != self._heading:
                raise InputError(
                    f"The section “{heading}” has a {block.split()[0]} called {name}. Give this one another name."
                )

    def _path(self, name: str) -> Path:
        self._running_cell().files.append(name)
        self._files[name] = None
        with self._writing():
            (self._draft / name).parent.mkdir(exist_ok=True)
        return self._draft / name

    def _show(self, name: str, html: Markup, is_shown: bool = False, on_page: Block | None = None) -> None:
        self._running_cell().blocks.append((self._heading, name))
        self._sections.setdefault(self._heading, {})[name] = on_page or Block(html)
        if not is_shown:
            self._display(html, name)

    def _display(self, html: Markup, name: str) -> None:
        if get_ipython():  # A script has nowhere to show it.
            data = {"text/html": str(protected(html)), "text/plain": html.striptags()[:2000] or name}
            about = {"run": self._provenance.get("run")}  # A sweep reads which run this is.
            display(data, raw=True, metadata=about)

    def csv(self, table: pd.DataFrame, name: str) -> None:
        """Save a table in the report's folder, marked with what must be said of it."""
        said = caveat_of(table)
        synthetic = SYNTHETIC in said or (self._synthetic and not self._published)
        with self._writing():
            tables.write_csv(marked(table, synthetic, joined([self._caveat, said])), self._path(name))

    def _write(self, name: str, text: str) -> None:
        with self._writing():
            write_text(self._path(name), text, sync=False)

    def section(self, heading: str, published: bool = False, about: str = "") -> None:
        """What is added from here on goes under `heading`. `about` explains the section to a reader of the page.

        A section of `published` results shows nothing of the run, and so does not carry the run's caveat.
        """
        self._running_cell()
        self._heading, self._published = heading, published
        if about:
            self._show(_ABOUT, Markup("<p>{}</p>").format(about))

    def if_empty(self, why: str) -> None:
        """Say why the present section has nothing in it, if that is so."""
        self._running_cell()
        blocks = self._sections.get(self._heading, {})
        blocks.pop(_WHY_EMPTY, None)
        if not blocks.keys() - {_ABOUT}:
            self._show(_WHY_EMPTY, Markup("<p><i>{}</i></p>").format(as_typed(why)))

    @property
    def _caveat(self) -> str:
        return "" if self._published else self.caveat

    def findings(self, figure: Any = None, caption: str = "Scores with 95% intervals.") -> None:
        """Show what the page opens with: the headline scores, a `figure` of them, and the notes.

        The page has the scores and the notes even without this call.
        """
        self.section(_FINDINGS)
        self._has_findings = True
        self._display(Markup("<h3>{}</h3>").format(self._title), self._title)
        if self._caveat_box:
            self._show("caveat", self._caveat_box)
        self._table(
            tables.as_styler(self._scores),
            "scores",
            "Scores with 95% intervals" if "ci_low" in self._scores else "Summary",
        )
        self.add(figure, "scores", caption)
        if self._other_notes:
            self._show("notes", self._other_notes)

    @property
    def _caveat_box(self) -> Markup:
        box = Markup('<p style="border-left:4px solid #d55e00;padding:.4em .8em"><b>{}</b></p>')
        return box.format(caveat(self._notes)) if caveat(self._notes) else Markup()

    @property
    def _summary(self) -> Markup:
        if self._scores.empty:
            return Markup()
        table = tables.as_styler(self._scores)
        return tables.html(table, str(table.caption or ""), in_words=self._in_words)

    @property
    def _other_notes(self) -> Markup:
        others = lines(note for note in self._notes if not note.is_caveat)
        return bullets(others) if others else Markup()

    def say(self, sentences: str | Sequence[str]) -> None:
        """Add a sentence, or a list of them."""
        if listed := [sentences] if isinstance(sentences, str) else list(sentences):
            self._show(listed[0], bullets([as_typed(sentence) for sentence in listed]))

    def add(self, thing: Any, name: str, caption: str = "") -> None:
        """Save a figure as PDF and PNG, or a table as LaTeX and CSV, and show it. None and an empty table add nothing.

        A figure is a matplotlib Figure or Axes, or a seaborn grid. A table is a DataFrame, a Series, a Styler or a
        statsmodels result. What `analysis.show` gives goes on the page, and a dict adds each value under `name-key`.
        """
        name = slug(name)
        self._running_cell()
        if thing is None:
            return
        if isinstance(thing, Mapping):
            for part, one in thing.items():
                named = f"{title(str(part))}: {caption}" if part else caption
                self.add(one, f"{name}-{part}" if part else name, named)
        elif isinstance(thing, Markup):
            self._show(name, small(caption) + thing, is_shown=isinstance(thing, Shown))
        elif tables.is_table(thing):
            self._table(tables.as_styler(thing), name, caption or name)
        else:
            with self._writing():
                self._figure(_figure_of(thing), name, caption)

    def _figure(self, figure: Figure, name: str, caption: str) -> None:
        self._claim(f"figure {name}", name)
        png, pdf = (self._path(f"figures/{name}.{suffix}") for suffix in ("png", "pdf"))
        pyplot.close(figure)  # Else pyplot would show it a second time.
        inches = figures.save(figure, self._caveat, png, pdf)
        picture = image(png.read_bytes(), "png", round(inches * figures.SCREEN_DPI), caption or name)
        on_page = Block(page.enlargeable(picture) + small(caption), [f"figures/{name}.pdf"])
        self._show(f"figure {name}", picture + small(caption), on_page=on_page)

    def _table(self, table: Styler, name: str, caption: str) -> None:
        if (text := tables.cells_of(table).text).empty:
            return
        self._claim(f"table {name}", name)
        tidy = tables.tidy_of(table)
        self.csv(tidy, f"tables/{name}.csv")
        said = joined([self._caveat, caveat_of(tidy)])
        # The run's upper bound is not that of a table on other items, which its own caveat gives away.
        bound = "" if self._published or "if_right" in tidy or said != self._caveat else self.upper_bound
        note = table.caption if isinstance(table.caption, str) else ""
        # A table shows no column that has one value. Among several models, it must still say whose it is.
        models = tidy["model"].unique() if "model" in tidy and len(self.colours) > 1 else []
        whose = f"Model: {models[0]}." if len(models) == 1 and str(models[0]) not in text.to_numpy() else ""
        rest = joined([whose, note, bound, said])
        caption = f"{caption.rstrip('.')}. {rest}" if rest else caption
        opening = self._latex_captions.get(name, "")
        self._write(f"tables/{name}.tex", latex.table(table, rest if opening else caption, name, opening))
        html = self._first_rows(table, len(text), _SHOWN_ROWS, caption, name)
        self._show(f"table {name}", html, on_page=Block(html, [f"tables/{name}.tex", f"tables/{name}.csv"]))

    def rows(self, table: pd.DataFrame, name: str, caption: str) -> None:
        """A list of items, which is no table for a paper: the first few are shown, and all are saved as CSV."""
        if len(table):
            self._claim(f"table {slug(name)}", slug(name))
            self.csv(table, f"tables/{slug(name)}.csv")
            first = tables.as_styler(table.head(_LISTED_ROWS))
            html = self._first_rows(first, len(table), _LISTED_ROWS, f"{caption} {self._caveat}", slug(name))
            self._show(f"table {slug(name)}", html, on_page=Block(html, [f"tables/{slug(name)}.csv"]))

    def _first_rows(self, table: Styler, n_rows: int, most: int, caption: str, name: str) -> Markup:
        if n_rows > most:
            caption += f" The first {most} of {n_rows:,} rows; all are in tables/{name}.csv."
        return tables.html(table, caption, most, self._in_words)

    def _in_words(self, heading: str) -> str:
        """A column's name as a heading: `most_picked` is "Most picked"."""
        if heading in self.colours:
            return heading
        is_a_name_in_code = re.fullmatch(r"[a-z][a-z0-9_ ()%]*", heading)
        return title(heading) if is_a_name_in_code else heading

    def finish(self) -> None:
        """Write report.html, and put the whole report in the place of the last one in its folder."""
        self._running_cell()
        opening = [] if self._has_findings else [Block(self._caveat_box + self._summary + self._other_notes)]
        sections = {_FINDINGS: opening}
        for heading, blocks in self._sections.items():
            if blocks:
                sections.setdefault(heading, []).extend(blocks.values())
        provenance = json.dumps(self._provenance, indent=2, ensure_ascii=False)
        with self._writing():
            texts = {"title": self._title, "terms": self.terms, "provenance": provenance}
            html = page.render(self._draft, sections, self.listings, **texts)
        self._write("report.html", html)
        listing = json.dumps(self._provenance | {"files": list(self._files)}, indent=2)
        with self._writing():
            write_text(self._draft / "provenance.json", listing, sync=False)
            gone = sorted({Path(name).stem for name in files_in(self._destination.folder()) if name not in self._files})
            self.folder = self._destination.receive(self._draft)
        if gone:
            progress.say(f"No cell has made these again, so they are no longer in the report: {some_of(gone)}.")
        progress.say(f"The report is at {self.folder.absolute() / 'report.html'}")


def _figure_of(thing: Any) -> Figure:
    """The whole figure that an Axes, an array of them or a seaborn grid is drawn in."""
    if isinstance(thing, np.ndarray | list | tuple) and len(thing):
        figure, *others = (_figure_of(one) for one in np.ravel(np.array(thing, object)))
        if any(other is not figure for other in others):
            raise InputError("These axes are in several figures. Add each figure under a name of its own.")
        return figure
    if isinstance(thing, Figure):
        return thing
    if (figure := getattr(thing, "figure", thing)) is not thing:
        return _figure_of(figure)
    raise InputError(
        f"report.add cannot take this {type(thing).__name__}. Give it one Figure, Axes, seaborn grid, DataFrame, "
        "Series, Styler or fitted statsmodels model, or a dict of those; for text, use report.say."
    )


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
