"""The manual's generated text: docs/reference.md from the docstrings, and the tables of docs/parameters.md.

`python -m tests.support.reference` rewrites both. A new name in an `__all__` or in a class appears by itself.
"""

import inspect
import re
from functools import cached_property

import analysis
from analysis.benchmarks.dataset import Dataset
from analysis.report.views import egoactionbench_paper
from analysis.report.writer import Report
from analysis.results.auditing import Audit
from analysis.results.comparison import Comparison
from analysis.results.errors import Errors
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.results.training import Training
from tests.support import ROOT, parameter_tables

PAGE = ROOT / "docs" / "reference.md"
OPENING = """# Python reference

<!-- Made from the docstrings by `python -m tests.support.reference`. -->

These names keep working in later versions, and the rest of the package is internal. `**parameters` stands for the
[notebooks' parameters](parameters.md). [Exploring](explore.md) and the [gallery](gallery.md) show the names at work.
"""
# A section's heading, the variable that the manual uses, the class, and the members that only the package calls.
RESULTS = [
    ("A dataset", "dataset", Dataset, {"about", "timed", "clip_lengths"}),
    ("A scored run", "scored", Scored, {"check_unedited", "has_predictions"}),
    ("A comparison", "comparison", Comparison, {"notes_on", "selection"}),
    ("A study", "study", Study, set()),
    ("Training runs", "training", Training, set()),
    ("An audit", "audited", Audit, set()),
    ("An error analysis", "errors", Errors, set()),
    ("A report", "report", Report, set()),
]


def described(thing):
    """The docstring with a line for each paragraph, in which a page of the manual is a link."""
    text = re.sub(r"(?<!\n)\n(?!\n) *", " ", inspect.getdoc(thing) or "")
    assert text, f"{thing} is public, and needs a docstring"
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)


def entry(name, thing):
    if inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters if parameter.name != "self"]
        name += str(inspect.Signature(bare))
    text = described(thing).replace("\n\n", "\n\n  ")
    return f"- **`{name}`**: {text}\n"


def section(heading, about, prefix, members):
    return f"\n## {heading}\n\n{about}\n\n" + "".join(entry(f"{prefix}.{name}", thing) for name, thing in members)


def module_section(module):
    name = module.__name__.rpartition(".")[2]
    home = "analysis" if name in analysis.__all__ else module.__name__.rpartition(".")[0]
    members = [(member, getattr(module, member)) for member in module.__all__]
    return section(name, f"`from {home} import {name}`. {described(module)}", name, members)


def class_section(heading, variable, owner, internal):
    members = [
        (name, member)
        for name, member in vars(owner).items()
        if inspect.isfunction(member) or isinstance(member, property | cached_property)
        if not name.startswith("_") and name not in internal
    ]
    return section(heading, described(owner), variable, members)


def page():
    public = {name: getattr(analysis, name) for name in analysis.__all__}
    modules = [thing for thing in public.values() if inspect.ismodule(thing)]
    functions = [(name, thing) for name, thing in public.items() if inspect.isfunction(thing)]
    classes = [(name, thing) for name, thing in public.items() if inspect.isclass(thing)]
    functions.append(("notebook.parameters", analysis.notebook.parameters))
    sections = [
        section("Functions", "`import analysis` gives these.", "analysis", functions),
        section(
            "Classes", "These are for a model or a kind of answer of your own, and for errors.", "analysis", classes
        ),
        *(class_section(*result) for result in RESULTS),
        *map(module_section, [*modules, egoactionbench_paper]),
    ]
    headings = [text.split("\n")[1].removeprefix("## ") for text in sections]
    contents = " · ".join(f"[{heading}](#{heading.lower().replace(' ', '-')})" for heading in headings)
    return f"{OPENING}\n{contents}\n{''.join(sections)}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    tables = parameter_tables.with_tables(parameter_tables.PAGE.read_text(encoding="utf-8"))
    parameter_tables.PAGE.write_text(tables, encoding="utf-8")
