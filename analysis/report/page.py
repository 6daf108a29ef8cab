"""report.html: one file that holds its figures, its downloads and its items, and needs no network."""

import base64
import gzip
import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2
from markupsafe import Markup
from PIL import Image

from analysis.core.threads import side_by_side
from analysis.report.fragments import image
from analysis.report.listings import Listing, Packer

# In bytes, before base64 adds a third. So a page stays under 8 MB unless its figures alone take most of that.
_ROOM = 5_400_000
_LEAST_FOR_ITEMS = 1_200_000
_MANY_FIGURES = 2_500_000  # Of all pictures. Past this, the page has them in fewer colours.
_FEW_COLOURS = 40
_LONGEST_PLAIN, _LONGEST_PACKED, _LONGEST_TRIED = 200_000, 400_000, 8_000_000  # Of one CSV file.
_DOWNLOADS = {".pdf": ("PDF", "application/pdf"), ".tex": ("LaTeX", "text/x-tex"), ".csv": ("CSV", "text/csv")}


@dataclass(frozen=True)
class Picture:
    """A figure's copy for screens, and its width there in pixels."""

    png: bytes
    width: int
    alt: str
    has_photos: bool


@dataclass(frozen=True)
class Block:
    """One thing in a section: HTML, under a picture if it has one, with the files that it offers."""

    html: Markup
    files: Sequence[str] = ()
    picture: Picture | None = None


def packed_ahead(lists: list[Listing]) -> Packer:
    """The page's items, packed as if there were no figures. As a rule they still fit beside those."""
    packer = Packer(lists)
    packer.within(_ROOM)
    return packer


def render(folder: Path, sections: Mapping[str, Sequence[Block]], packer: Packer, **texts: str) -> str:
    """The page. `folder` has the blocks' files, and `texts` are the template's `title`, `terms` and `provenance`."""
    pictures = [block.picture for blocks in sections.values() for block in blocks if block.picture]
    are_many = sum(len(picture.png) for picture in pictures) > _MANY_FIGURES
    images = dict(zip(pictures, side_by_side(lambda one: _as_tag(one, are_many), pictures), strict=True))
    drawn = {heading: [_drawn(block, folder, images) for block in blocks] for heading, blocks in sections.items()}
    taken = sum(len(block) for blocks in drawn.values() for block in blocks) * 3 // 4
    items, shortened = packer.within(max(_ROOM - taken, _LEAST_FOR_ITEMS))
    script = _source("page.js")
    return jinja2.Template(_source("page.html"), autoescape=True).render(
        sections=list(drawn.items()),
        items=_base64(items),
        shortened=shortened,
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),  # No other script may run.
        **texts,
    )


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _drawn(block: Block, folder: Path, images: Mapping[Picture, Markup]) -> Markup:
    html = block.html
    if picture := block.picture:
        html = Markup('<button class="enlarge" title="Enlarge">{}</button>{}').format(images[picture], html)
    if block.files:
        links = Markup(" ").join(_download(folder, name) for name in block.files)
        html += Markup('<p class="downloads">{}</p>').format(links)
    return html


def _as_tag(picture: Picture, is_one_of_many: bool) -> Markup:
    if not (picture.has_photos or is_one_of_many):
        return image(picture.png, "png", picture.width, picture.alt)
    stored, buffer = Image.open(io.BytesIO(picture.png)).convert("RGB"), io.BytesIO()
    if picture.has_photos:
        stored.save(buffer, "WEBP", quality=85)
    else:  # Here `quality` is only the effort.
        fewer = stored.quantize(_FEW_COLOURS, Image.Quantize.FASTOCTREE)
        fewer.save(buffer, "WEBP", lossless=True, quality=25, method=2)
    return image(buffer.getvalue(), "webp", picture.width, picture.alt)


def _download(folder: Path, name: str) -> Markup:
    path = folder / name
    (text, kind), data, saved_as = _DOWNLOADS[path.suffix], path.read_bytes(), path.name
    if path.suffix == ".csv" and len(data) > _LONGEST_PLAIN:
        text, kind, saved_as = "CSV (gzip)", "application/gzip", f"{saved_as}.gz"
        if len(data) > _LONGEST_TRIED or len(data := gzip.compress(data, 6, mtime=0)) > _LONGEST_PACKED:
            return Markup('<a href="{}">CSV</a> is too large for this page, and is in its folder.').format(name)
    return Markup('<a download="{}" href="data:{};base64,{}">{}</a>').format(saved_as, kind, _base64(data), text)
