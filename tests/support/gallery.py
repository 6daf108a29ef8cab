"""`python -m tests.support.gallery` draws the pictures of docs/gallery.md, by running its examples on the demo."""

import contextlib
import io
import re
import tempfile

import matplotlib.pyplot as plt
from PIL import Image

from tests.support import ROOT

PAGE = ROOT / "docs" / "gallery.md"
# A block of code, and the picture below it if there is one. Such a block sets `figure`.
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n!\[.*?\]\((.*?)\))?", re.S)


def draw(folder):
    """Write each picture under `folder`. The examples store their runs in the working folder."""
    namespace = {}
    for code, name in EXAMPLE.findall(PAGE.read_text(encoding="utf-8")):
        exec(code, namespace)
        if name:
            figure = namespace.pop("figure")
            if not any("Synthetic" in text.get_text() for text in figure.findobj(plt.Text)):
                figure.text(1, 0, "Synthetic demo data", ha="right", va="top", color="firebrick", size="small")
            picture = io.BytesIO()
            figure.savefig(picture, format="png", dpi=130, bbox_inches="tight")
            (folder / name).parent.mkdir(exist_ok=True)
            Image.open(picture).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
                folder / name, optimize=True
            )
            plt.close("all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace, contextlib.chdir(workspace):
        draw(PAGE.parent)
