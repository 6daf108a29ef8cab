"""Opening the report of a run, a comparison or an audit: its folder, its provenance and its CSV files."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.core import progress, public
from analysis.core.errors import InputError
from analysis.core.notes import Note, joined, lines
from analysis.core.workspace import workspace
from analysis.parameters import ReportParameters, ScoringParameters
from analysis.report import folders, listings, unread
from analysis.report.paper import PaperReport
from analysis.report.theme import colours_for
from analysis.report.writer import Report
from analysis.results.auditing import PROBES, Audit
from analysis.results.comparison import Comparison
from analysis.results.errors import Errors
from analysis.results.scored import Scored
from analysis.results.study import Study, StudyEstimate
from analysis.runs.costs import Estimate

_ITEM_COLUMNS = ["item_id", "task", "response", "answer", "status", "score"]
_as_json = json.JSONEncoder(ensure_ascii=False).encode


# Ends a notebook early and well. papermill takes an exception of this name for success, and IPython shows no trace.
_DryRunEnd = type("SystemExit", (Exception,), {"_render_traceback_": lambda self: ["A dry run ends here."]})


def open_report(result: Scored | Comparison | Audit | Errors | Study, out_dir: str | Path | None = None) -> Report:
    """A report on a result, in the folder `out_dir`, or else in the result's own or usual one under reports/.

    Add to it with `add`. `finish` writes its CSV files, its page and all that was added to the folder. Given the
    estimate of a dry run, it prints that and ends the notebook.
    """
    if isinstance(result, Estimate | StudyEstimate):
        progress.say(f"\n{result!r}")  # On a line of its own, below papermill's progress bar.
        raise _DryRunEnd
    folder = {"out_dir": ReportParameters.checked({"out_dir": out_dir}).out_dir} if out_dir else {}
    if isinstance(result, Scored):
        return _of_run(replace(result, scoring=result.scoring.model_copy(update=folder)))
    openers: dict[type, Any] = {Comparison: _of_comparison, Audit: _of_audit, Errors: _of_errors, Study: PaperReport}
    if type(result) not in openers:
        raise InputError("open_report takes what evaluate, compare, audit, analyse_errors or run_study gives.")
    if folder:
        result = replace(result, parameters=result.parameters.model_copy(update=folder))  # type: ignore[arg-type]
    return openers[type(result)](result)


def _of_run(scored: Scored) -> Report:
    """A report that holds metrics.csv and items.csv."""
    benchmark, synthetic = scored.benchmark, scored.data.synthetic
    folder = _folder(scored.scoring, benchmark.name, scored.run.name, synthetic, scored.selection or scored.scope)
    provenance = scored.provenance | _statistics(scored.scoring) | {"missing": scored.scoring.missing or "wrong"}
    headline = scored.breakdown()
    report = Report(folder, f"{scored.model} on {benchmark.title}", headline, scored.notes, provenance)
    report.csv(scored.metrics(), "metrics.csv")
    report.upper_bound = joined(lines(unread.upper_bounds(headline.drop_duplicates("task"))))
    further = [name for name in scored.items if str(name).startswith("meta_")]
    names = [*_ITEM_COLUMNS, *benchmark.facets_of(scored.items), *further, "cluster", "error"]
    if benchmark.has_options:
        names += ["gold", "options"]
    if (of_kinds := scored.outcome.item_columns) is not None:
        names += ["gold", *map(str, of_kinds)]
    names += ["read_by", "question", *scored.items.columns.intersection(["picked_role"]), *scored.assigned]
    if "repeats" in scored.outcome.provenance:
        names += ["repeat_answers", "repeat_scores", "agreement"]
    report.csv(_flat(scored.items[list(dict.fromkeys(names))]), "items.csv")
    _list_items(report, [{scored.model: scored}])
    return report


def _of_comparison(compared: Comparison) -> Report:
    """A report that holds metrics.csv, pairs.csv and items.csv."""
    given, runs = compared.parameters, compared.every_run
    synthetic, everything = compared.synthetic, given.benchmark == "all"
    subject = "all benchmarks" if everything else runs[0].benchmark.title
    provenance = _provenance_of(runs, given)
    folder = _folder(
        given, "all" if everything else runs[0].benchmark.name, compared.name, synthetic, compared.selection
    )
    report = Report(folder, f"Models compared on {subject}", compared.summary, compared.notes, provenance)
    report.csv(compared.metrics, "metrics.csv")
    report.csv(compared.pairs, "pairs.csv")
    report.csv(pd.concat(map(_items_beside_others, runs)), "items.csv")
    _list_items(report, compared.runs.values())
    models = dict.fromkeys(label for methods in compared.methods.values() for label in methods)
    report.colours = colours_for(list(models), given.reference)
    return report


def _of_errors(errors: Errors) -> Report:
    """A report that holds taxonomy.csv, metrics.csv and items.csv."""
    given, runs = errors.parameters, list(errors.runs.values())
    benchmark, synthetic = runs[0].benchmark, runs[0].data.synthetic
    provenance = _provenance_of(runs, given)
    folder = _folder(given, benchmark.name, "errors", synthetic, runs[0].selection if given.changed("split") else "")
    notes = [*errors.notes, *Note.counted("label_errors", len(errors.label_errors))]
    if given.tagger:
        provenance |= {
            "tagger": public.name(given.tagger),
            "tagger_frames": given.frames,
            "categories": errors.categories,
        }
    report = Report(folder, f"Errors on {benchmark.title}", errors.coverage, notes, provenance)
    report.csv(errors.taxonomy, "taxonomy.csv")
    report.csv(errors.metrics, "metrics.csv")
    report.csv(pd.concat(map(_items_beside_others, runs)), "items.csv")
    _list_items(report, [errors.runs])
    return report


def _of_audit(audited: Audit) -> Report:
    """A report that holds metrics.csv and items.csv."""
    data, benchmark, given = audited.data, audited.data.benchmark, audited.parameters
    about = {"origin": data.origin, "version": data.version, "scope": audited.scope}
    provenance = {"benchmark": benchmark.name, "data": about} | audited.reviewed.provenance | _statistics(given)
    folder = _folder(given, benchmark.name, "audit", data.synthetic, audited.scope)
    report = Report(folder, f"Audit of {benchmark.title}", audited.summary, audited.notes, provenance)
    report.csv(audited.metrics, "metrics.csv")
    names = ["item_id", "task", *PROBES, "chance", "probes", *benchmark.facets_of(audited.items)]
    items = audited.items if len(audited.items) else audited.questions
    names += ["question", *audited.reviewed.facets, "difficulty", "n_runs"]
    report.csv(_flat(items.reindex(columns=names)), "items.csv")
    report.terms, report.listings = _terms([benchmark]), listings.of_audit(audited) if len(audited.items) else []
    return report


def _provenance_of(runs: list[Scored], given: ScoringParameters) -> dict[str, Any]:
    return {"runs": [scored.provenance for scored in runs], "missing": given.missing or "wrong"} | _statistics(given)


def _items_beside_others(scored: Scored) -> pd.DataFrame:
    further = {name: scored.items[name] for name in ("read_by", "question")}
    return _flat(scored.items[_ITEM_COLUMNS]).assign(model=scored.model, run=scored.run.name, **further)


def _list_items(report: Report, by_benchmark: Iterable[Mapping[str, Scored]]) -> None:
    """Give the page each benchmark's runs, by label."""
    benchmarks = []
    for runs in by_benchmark:
        report.colours = colours_for(list(dict.fromkeys([*report.colours, *runs])), None)
        report.listings += listings.of_runs(runs)
        benchmarks.append(next(iter(runs.values())).benchmark)
    report.terms = _terms(benchmarks)


def _terms(benchmarks: list[Benchmark]) -> str:
    named = [one for one in benchmarks if one.long_names]
    return " ".join(f"In {one.title}: {'; '.join(one.long_names.values())}." for one in named)


def _folder(
    given: ReportParameters, benchmark: str, name: str, synthetic: bool, selection: str = ""
) -> folders.Destination:
    return folders.Destination(given.out_dir, workspace() / "reports" / benchmark / name, synthetic, selection)


def _statistics(given: ReportParameters) -> dict[str, Any]:
    return {"seed": given.seed, "n_boot": given.n_boot}


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Lists as JSON, for a CSV file."""

    def cell(value: Any) -> Any:
        return _as_json(value) if isinstance(value, list) else value

    return table.assign(**{str(name): table[name].map(cell) for name in table if table[name].dtype == object})
