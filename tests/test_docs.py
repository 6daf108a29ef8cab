"""The manual's Python runs as it is written, and gives the output that the manual shows."""

import ast
import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
import pytest

from tests.support import ROOT

# A block of code, whether it is marked as not run, and the block of output right after it.
EXAMPLE = re.compile(r"(<!-- not run -->\n+)?```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.S)
PAGES = [path for path in sorted((ROOT / "docs").glob("*.md")) if "```python" in path.read_text()]
PAGES.remove(ROOT / "docs/adding-a-benchmark.md")  # Its recipes need files, and have tests of their own.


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
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.stem
)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
