"""A report's folder. What a notebook adds is saved there, shown in the notebook, and gathered into report.html."""

import base64
import json
import platform
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from IPython.display import display
from markupsafe import Markup

from analysis.core import progress
from analysis.core.errors import InputError
from analysis.core.files import slug, write_text
from analysis.report import folders, tables
from analysis.report.theme import PaperFigure, title

_PACKAGES = (
    "action-analysis numpy pandas scipy statsmodels scikit-learn datasets av decord torch transformers peft openai"
)
_SHOWN_ROWS = 60
_LISTED_ROWS = 12


def protected(html: Markup) -> Markup:
    """JupyterLab would typeset whatever stands between two dollar signs."""
    return Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(html)


def image(data: bytes, kind: str, width: int, alt: str) -> Markup:
    tag = Markup('<img src="data:image/{};base64,{}" width="{}" alt="{}" style="max-width:100%">')
    return tag.format(kind, base64.b64encode(data).decode(), width, alt)


def bullets(sentences: Sequence[str]) -> Markup:
    return Markup("<ul>{}</ul>").format(Markup().join(Markup("<li>{}</li>").format(s) for s in sentences))


class Report:
    def __init__(self, folder: Path, heading: str, caveat: str, synthetic: bool, provenance: dict[str, Any]) -> None:
        self.folder, self._title, self._run_caveat, self._synthetic = folder, heading, caveat, synthetic
        self._provenance = {"synthetic": synthetic, "caveat": caveat or None} | provenance | {"versions": _versions()}
        self.stakes = ""  # Said under each table that does not itself count the unread replies.
        self._files: dict[str, None] = {}
        self._sections: dict[str, dict[str, Markup]] = {}
        self._heading, self._published = "Findings", False
        self._draft = folder  # Where the files go until `finish`.
        with self._writing():
            if (folder / "report.html").exists():  # A finished report stays whole until this one is finished too.
                self._draft = Path(tempfile.mkdtemp(prefix="report-"))
                weakref.finalize(self, shutil.rmtree, self._draft, ignore_errors=True)
            else:
                folders.remove(folder, folders.files_in(folder))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder} ({error.strerror}). Give `-p out_dir` another folder."
            ) from None

    def _path(self, name: str) -> Path:
        self._files[name] = None
        listing = json.dumps(self._provenance | {"files": list(self._files)}, indent=2)
        with self._writing():
            write_text(self._draft / "provenance.json", listing)
            (self._draft / name).parent.mkdir(exist_ok=True)
        return self._draft / name

    def _show(self, name: str, html: Markup) -> None:
        """Keyed by name, so that a cell which is run again replaces its own block."""
        self._sections.setdefault(self._heading, {})[name] = html
        data = {"text/html": str(protected(html)), "text/plain": html.striptags()[:2000] or name}
        display(data, raw=True, metadata={"run": self._provenance.get("run")})  # A sweep reads which run this is.

    def csv(self, table: pd.DataFrame, name: str) -> None:
        marked = table.assign(
            synthetic=self._synthetic and not self._published, **({"caveat": self._caveat} if self._caveat else {})
        )
        tables.write_csv(marked, self._path(name))

    def section(self, heading: str, published: bool = False) -> None:
        """What is added from here on goes under `heading`. A section that stays empty is left out.

        A section of `published` results shows nothing of the run, and so does not carry the run's caveat.
        """
        self._heading, self._published = heading, published

    @property
    def _caveat(self) -> str:
        return "" if self._published else self._run_caveat

    def findings(self, sentences: Sequence[str]) -> None:
        self.section("Findings")
        if self._caveat:
            box = Markup('<p style="border-left:4px solid #d55e00;padding:.4em .8em"><b>{}</b></p>')
            self._show("caveat", box.format(self._caveat))
        self.say(sentences)

    def say(self, sentences: Sequence[str]) -> None:
        if sentences:
            self._show(sentences[0], bullets(sentences))

    def add(self, thing: Any, name: str, caption: str = "") -> None:
        """A figure (saved as PDF and PNG), a table (LaTeX and CSV), examples, or a dict of them. None adds nothing."""
        name = slug(name)
        if isinstance(thing, Mapping):
            for part, one in thing.items():
                self.add(one, "-".join(filter(None, (name, part))), f"{title(part)}: {caption}" if part else caption)
        elif isinstance(thing, pd.DataFrame):
            if len(thing):
                self._table(thing, name, caption or name)
        elif isinstance(thing, Markup):
            self._show(name, Markup("<p><small>{}</small></p>{}").format(caption, thing))
        elif thing is not None:
            self._figure(thing, name, caption)

    def _figure(self, figure: PaperFigure, name: str, caption: str) -> None:
        if not isinstance(figure, PaperFigure):  # The user's own matplotlib figure.
            figure.text(0.5, 1, self._caveat, ha="center", va="top", size=6.5, color="#b03a00")
        else:
            figure.stamp(self._caveat)
        figure.savefig(png := self._path(f"figures/{name}.png"), dpi=200)
        figure.set_layout_engine("none")  # The layout is settled; doing it again would take as long as drawing.
        figure.savefig(self._path(f"figures/{name}.pdf"), metadata={"CreationDate": None})
        picture = image(png.read_bytes(), "png", round(figure.get_figwidth() * 125), caption or name)
        self._show(f"figure {name}", Markup("{}<p><small>{}</small></p>").format(picture, caption))

    def _table(self, table: pd.DataFrame, name: str, caption: str) -> None:
        self.csv(table, f"tables/{name}.csv")
        shown = tables.readable(table)
        is_flagged = "unread_could_explain" in table and table["unread_could_explain"].any()
        stakes = "" if self._published or "if_right" in table else table.attrs.get("caption", self.stakes)
        caption = " ".join(filter(None, [caption, tables.DAGGER_NOTE if is_flagged else "", stakes, self._caveat]))
        write_text(self._path(f"tables/{name}.tex"), tables.latex(shown, caption, name))
        self._show(f"table {name}", _first_rows(shown, _SHOWN_ROWS, caption, name))

    def rows(self, table: pd.DataFrame, name: str, caption: str) -> None:
        """A list of items, which is no table for a paper: the first few are shown, and all are saved as CSV."""
        if len(table):
            self.csv(table, f"tables/{slug(name)}.csv")
            self._show(f"rows {name}", _first_rows(table, _LISTED_ROWS, f"{caption} {self._caveat}", slug(name)))

    def finish(self) -> None:
        """Write report.html, and put the whole report in the place of the last one in its folder."""
        source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        page = jinja2.Template(source, autoescape=True).render(
            title=self._title,
            sections=[(heading, list(blocks.values())) for heading, blocks in self._sections.items()],
            provenance=json.dumps(self._provenance, indent=2, ensure_ascii=False),
        )
        write_text(self._path("report.html"), page)
        if self._draft != self.folder:
            with self._writing():
                folders.put_in_place(self._draft, self.folder, self._files)
            self._draft = self.folder
        progress.say(f"The report is at {self.folder.absolute() / 'report.html'}")


def _first_rows(table: pd.DataFrame, most: int, caption: str, name: str) -> Markup:
    more = f" The first {most} of {len(table):,} rows; all are in tables/{name}.csv." * (len(table) > most)
    return tables.html(table.head(most), caption + more)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
