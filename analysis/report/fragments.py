"""Small pieces of HTML, for a notebook and for the page."""

import base64
from collections.abc import Sequence

from markupsafe import Markup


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
