"""The manual's Python runs as it is written, and gives the output that the manual shows."""

import ast
import json
import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
import pytest

from tests.support import ROOT, gallery, reference

# A block of code, whether it is marked as not run, and the block of output right after it.
EXAMPLE = re.compile(r"(<!-- not run -->\n+)?```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.S)
PAGES = [path for path in sorted((ROOT / "docs").glob("*.md")) if "```python" in path.read_text()]
PAGES.remove(ROOT / "docs/adding-a-benchmark.md")  # Its recipes need files, and have tests of their own.
PAGES.remove(gallery.PAGE)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_a_pages_examples_run_in_order(page, capsys):
    namespace = {"__name__": "__main__"}
    with mpl.rc_context(), pd.option_context("display.width", 200, "display.max_columns", 30):
        for not_run, code, output in EXAMPLE.findall(page.read_text()):
            *statements, last = ast.parse(code).body
            if not_run:
                continue
            capsys.readouterr()
            exec(compile(ast.Module(statements, []), "<example>", "exec"), namespace)
            exec(compile(ast.Interactive([last]), "<example>", "single"), namespace)
            if output:
                assert capsys.readouterr().out.split() == output.split(), code
    plt.close("all")


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.stem
)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.slow
def test_the_gallerys_examples_draw_its_pictures(workspace):
    with mpl.rc_context():
        gallery.draw(workspace)
    committed = {path.name: path.stat().st_size for path in (ROOT / "docs/gallery").iterdir()}
    assert {path.name for path in (workspace / "gallery").iterdir()} == set(committed)
    assert max(committed.values()) < 40_000


def test_the_reference_is_made_from_the_code():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run: python -m tests.support.reference"


@pytest.mark.parametrize(("heading", "variable"), [result[:2] for result in reference.RESULTS])
def test_the_reference_has_every_attribute_that_a_notebook_uses(heading, variable):
    cells = [cell for path in ROOT.glob("notebooks/*.ipynb") for cell in json.loads(path.read_bytes())["cells"]]
    source = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    used = set(re.findall(rf"(?<![\w./]){variable}\.(\w+)", source))
    section = reference.page().split(f"## {heading}\n")[1].split("\n## ")[0]
    about = section.split("\n- ")[0]
    assert used <= {*re.findall(rf"`{variable}\.(\w+)", section), *re.findall(r"`(\w+)", about)}


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/index.md").read_text(encoding="utf-8"))
    assert {*listed, "index.md"} == {path.name for path in (ROOT / "docs").glob("*.md")}
