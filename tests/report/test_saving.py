import io

import matplotlib as mpl
import numpy as np
import pypdfium2
import pytest
from matplotlib.figure import Figure
from PIL import Image

from analysis.report import saving


def _figure(text, family="DejaVu Sans"):
    figure = Figure((2, 1))
    figure.text(0.1, 0.5, text, family=family)
    return figure


@pytest.mark.parametrize("family", ["DejaVu Sans", "DejaVu Serif", "STIXGeneral"])
def test_a_figure_has_its_own_glyphs_whatever_was_saved_before_it(family, tmp_path):
    for text in ("abc", "Δ − é ffi Ж", "xyz 09"):
        saving.save(_figure(text, family), "", tmp_path / "ours.png", tmp_path / "ours.pdf")
        with mpl.rc_context({"pdf.fonttype": 42}):
            _figure(text, family).savefig(tmp_path / "plain.pdf")
        plain = pypdfium2.PdfDocument((tmp_path / "plain.pdf").read_bytes())[0].render(200 / 72).to_pil()
        ours = np.asarray(Image.open(tmp_path / "ours.png").convert("L"))
        assert ours.min() < 100
        assert np.array_equal(ours[ours < 255], np.asarray(plain.convert("L"))[np.asarray(plain.convert("L")) < 255])


@pytest.mark.parametrize(
    "style, settings",
    [
        ({"size": 20}, {}),
        ({"weight": "bold"}, {}),
        ({"rotation": 30}, {}),
        ({"rotation": 30, "rotation_mode": "anchor"}, {}),
        ({"ha": "right"}, {}),
        ({"va": "top"}, {}),
        ({"multialignment": "left"}, {}),
        ({"linespacing": 2}, {}),
        ({"parse_math": False}, {}),
        ({"math_fontfamily": "cm"}, {}),
        ({"wrap": True, "x": 0.9}, {}),
        ({}, {"font.sans-serif": ["STIXGeneral"]}),
    ],
)
def test_a_text_is_placed_as_matplotlib_places_it_whatever_was_measured_before(style, settings, tmp_path):
    def figure(**more):
        drawn = Figure((3, 2))
        drawn.text(s="The same words\n$x^2$", **{"x": 0.5, "y": 0.5, "ha": "center"} | more)
        return drawn

    def pixels(name):
        return np.asarray(pypdfium2.PdfDocument((tmp_path / name).read_bytes())[0].render(2).to_pil().convert("L"))

    saving.save(figure(), "", tmp_path / "a.png", tmp_path / "before.pdf")
    with mpl.rc_context(settings | {"pdf.fonttype": 42}):
        saving.save(figure(**style), "", tmp_path / "a.png", tmp_path / "ours.pdf")
        figure(**style).savefig(tmp_path / "plain.pdf")
    assert np.array_equal(pixels("ours.pdf"), pixels("plain.pdf"))
    assert not np.array_equal(pixels("ours.pdf"), pixels("before.pdf"))


@pytest.mark.parametrize("is_transparent", [False, True])
def test_the_copy_for_screens_looks_like_the_png_and_is_opaque(is_transparent, tmp_path):
    figure = Figure((3, 2))
    figure.subplots().pcolormesh(np.arange(60).reshape(6, 10))
    with mpl.rc_context({"savefig.transparent": is_transparent}):
        saved = saving.save(figure, "", tmp_path / "a.png", tmp_path / "a.pdf")
    small, whole = Image.open(io.BytesIO(saved.for_screens)), Image.open(tmp_path / "a.png")
    assert not small.has_transparency_data and whole.has_transparency_data == is_transparent
    assert np.abs(np.asarray(small.convert("RGB"), int) - np.asarray(whole.convert("RGB"), int)).mean() < 2


def test_a_photo_keeps_all_its_colours_on_screen(tmp_path):
    figure = Figure((2, 2))
    figure.subplots().imshow(np.random.default_rng(0).random((40, 40, 3)))
    saved = saving.save(figure, "", tmp_path / "a.png", tmp_path / "a.pdf")
    assert saved.for_screens == (tmp_path / "a.png").read_bytes()
