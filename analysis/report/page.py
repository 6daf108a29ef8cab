"""report.html, one file that needs no network, and the small pieces of HTML that it shares with a notebook."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2
from markupsafe import Markup

from analysis.report.item_record import LONGEST_REPLY
from analysis.report.listings import Listing, packed

_LARGEST_CSV = 1_000_000  # In bytes. A longer list stays in the report's folder.
_DOWNLOADS = {".pdf": ("PDF", "application/pdf"), ".tex": ("LaTeX", "text/x-tex"), ".csv": ("CSV", "text/csv")}


def protected(html: Markup) -> Markup:
    """JupyterLab would typeset whatever stands between two dollar signs."""
    return Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(html)


def image(data: bytes, kind: str, width: int, alt: str) -> Markup:
    """A picture that is held in the page itself. `kind` is png or jpeg."""
    tag = Markup('<img src="data:image/{};base64,{}" width="{}" alt="{}" style="max-width:100%">')
    return tag.format(kind, base64.b64encode(data).decode(), width, alt)


def bullets(sentences: Sequence[str]) -> Markup:
    """A list of sentences."""
    return Markup("<ul>{}</ul>").format(Markup().join(Markup("<li>{}</li>").format(s) for s in sentences))


def small(text: str) -> Markup:
    """A caption."""
    return Markup("<p><small>{}</small></p>").format(text)


@dataclass(frozen=True)
class Block:
    """One thing in a section, with the files that it offers."""

    html: Markup
    files: Sequence[str] = ()


def enlargeable(picture: Markup) -> Markup:
    """A picture that a click enlarges."""
    return Markup('<button class="enlarge" title="Enlarge">{}</button>').format(picture)


def render(folder: Path, sections: Mapping[str, Sequence[Block]], listings: list[Listing], **texts: str) -> str:
    """The page. `folder` has the blocks' files, and `texts` are the template's `title`, `terms` and `provenance`."""
    script = _source("page.js")
    return jinja2.Template(_source("page.html"), autoescape=True).render(
        sections=[(heading, [_drawn(block, folder) for block in blocks]) for heading, blocks in sections.items()],
        items=_base64(packed(listings)) if listings else "",
        longest_reply=f"{LONGEST_REPLY:,}",
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),  # No other script may run.
        **texts,
    )


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _drawn(block: Block, folder: Path) -> Markup:
    if not block.files:
        return block.html
    links = Markup(" ").join(_download(folder, name) for name in block.files)
    return block.html + Markup('<p class="downloads">{}</p>').format(links)


def _download(folder: Path, name: str) -> Markup:
    path = folder / name
    if path.suffix == ".csv" and path.stat().st_size > _LARGEST_CSV:
        return Markup('<a href="{0}">{0}</a> is too large for this page, and is in its folder.').format(name)
    text, kind = _DOWNLOADS[path.suffix]
    # The link names its file, since JupyterLab shows a page in a frame from which nothing can be downloaded.
    link = Markup('<a download="{}" href="data:{};base64,{}">{}: {}</a>')
    return link.format(path.name, kind, _base64(path.read_bytes()), text, name)
