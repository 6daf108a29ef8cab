"""Measuring each text of a figure once. matplotlib would measure a tick's name seven times, and in each figure anew."""

from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any
from unittest.mock import patch

import matplotlib as mpl
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

_measure = Text._get_layout  # type: ignore[attr-defined]
_SHAPING = ("rotation", "rotation_mode", "horizontalalignment", "verticalalignment", "usetex", "parse_math")


def texts_once() -> AbstractContextManager[Any]:
    """While this holds, a text takes the measures of any like it that was set under the same settings."""
    known = _measures_under(repr([mpl.rcParams.find_all(r"^(font|mathtext|pdf|text)\."), len(fontManager.ttflist)]))

    def measured(text: Any, renderer: Any) -> Any:
        if text.get_wrap():  # Its lines depend on its place.
            return _measure(text, renderer)
        shape = [getattr(text, f"get_{name}")() for name in _SHAPING] + [text._multialignment, text._linespacing]
        key = (type(renderer), text.get_figure(root=True).dpi, text.get_text(), hash(text.get_fontproperties()), *shape)
        if key not in known:
            known[key] = _measure(text, renderer)
        return known[key]

    return patch.object(Text, "_get_layout", measured)


@lru_cache(maxsize=1)
def _measures_under(settings: str) -> dict[Any, Any]:
    return {}
