"""The tables of docs/parameters.md, from the fields. `python -m tests.support.reference` rewrites them."""

import inspect
import re

from analysis import parameters
from analysis.benchmarks import all_benchmarks
from analysis.kinds import FreeText
from analysis.parameters import mark_of
from analysis.results.accepted import defaults_of
from tests.support import ROOT

PAGE = ROOT / "docs" / "parameters.md"
BENCHMARKS = list(all_benchmarks().values())
GROUPS = vars(parameters) | {b.data_parameters.__name__: b.data_parameters for b in BENCHMARKS}


def default_of(field):
    if field.is_required() or field.default is None:
        return mark_of(field, "shown_as")
    return f"`{field.default}`" if isinstance(field.default, str) else str(field.default).lower()


def row(group, name):
    field = group.model_fields[name]
    takers = [benchmark.title for benchmark in BENCHMARKS if name in defaults_of(benchmark)]
    takers += ["free text"] if name in FreeText.parameters else []
    only = f" (only {', '.join(takers)})" if 0 < len(takers) < len(BENCHMARKS) else ""
    dagger = " †" if mark_of(field, "changes_replies") else ""
    return f"| `{name}`{dagger} | {default_of(field)} | {field.description}{only} |\n"


def with_tables(page):
    """Under each comment that names groups, the table of their own fields."""

    def table(match):
        groups = [GROUPS[name] for name in match[1].split()]
        rows = "".join(row(group, name) for group in groups for name in inspect.get_annotations(group))
        return f"<!-- {match[1]} -->\n\n| Parameter | Default | Meaning |\n| --- | --- | --- |\n{rows}\n"

    return re.sub(r"<!-- ([\w ]+) -->\n\n(?:(?:\|.*\n)+\n)?", table, page)
