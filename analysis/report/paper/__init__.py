"""A study's report, whose folder also holds results.tex, numbers.tex and references.bib."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
from markupsafe import Markup
from matplotlib.figure import Figure
from PIL import Image

from analysis.benchmarks import all_benchmarks
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.names import name_of
from analysis.benchmarks.paper import Citation
from analysis.core.errors import InputError, some_of, suggest
from analysis.core.files import slug
from analysis.core.notes import FOR_A_PAPER, SYNTHETIC, Note, for_a_paper, joined, lines
from analysis.core.workspace import workspace
from analysis.report import folders, score_tables, tables
from analysis.report.figures import take_note
from analysis.report.latex import label_of, running_text, tex
from analysis.report.paper import method
from analysis.report.paper.macros import findings, macros, numbers_tex
from analysis.report.theme import VENUES, colours_for, theme
from analysis.report.writer import Report
from analysis.results.study import Study, StudyEstimate, price, run_jobs
from analysis.results.study.study_file import StudyParameters, citation_of

_TAKEN_NAMES = ("main", "scores", "ablations", "stability")  # Of tables, beside those that are named after a benchmark.
APPENDIX = "Appendix"  # The section whose tables and figures stand after the references.
# Notes that no reviewer would object to. The page has them.
_ROUTINE = {
    *("spending", "reference", "shortened", "review_idle", "cut_off_unknown", "skipped_files", "our_definitions"),
    *("repeats", "repeat_spread", "repeat_agreement", "first_failure", "upper_bound", "reader", "judge_checked"),
    *("benchmark", "no_result"),  # The tables show these.
}
_NEGLIGIBLE = 0.01  # Of the items.


def run_study(**parameters: Any) -> Study | StudyEstimate:
    """Run what a study lacks, open the rest, and compare. It takes the names of a study's file, or that as `study`.

    docs/paper.md explains them. With `dry_run` it asks nothing, and returns an estimate.
    """
    given = StudyParameters.of(parameters)
    _check(given)
    if given.dry_run:
        return price(given)
    study = run_jobs(given)
    score_tables.reported_scores(study)  # Only the runs show which columns there are, and so which headings are wrong.
    return study


def _check(given: StudyParameters) -> None:
    """Refuse what would go wrong only when the report is written, after all the work."""
    theme(given.venue)
    names = [name_of(benchmark) for benchmark in given.benchmarks]
    if taken := [name for name in names if name in _TAKEN_NAMES]:
        raise InputError(f"tables/{taken[0]}.tex is taken. Give the benchmark {taken[0]} another name.")
    known = [*_TAKEN_NAMES, *names, "frames", "fps"]
    for name in given.captions:
        if name not in known and not name.startswith(tuple(f"{one}-" for one in ("scores-by", *names))):
            raise InputError(f"captions has {name}, which is no table or figure. {suggest(name, known)}")
    if isinstance(given.published, list):
        packaged = [benchmark for name, benchmark in all_benchmarks().items() if name in names]
        rows = {name for benchmark in packaged for name in _published_models(benchmark)}
        if unknown := [name for name in given.published if name not in rows]:
            raise InputError(f"There is no published row {some_of(unknown)}. {suggest(unknown[0], rows)}")


class PaperReport(Report):
    """Each table and figure that is added also goes into results.tex, in the order of adding."""

    def __init__(self, study: Study) -> None:
        given, compared = study.parameters, study.comparison
        folder = folders.Destination(
            given.out_dir, workspace() / "reports" / "paper", compared.synthetic, compared.selection
        )
        runs = [{"name": name} | scored.provenance for held in study.runs.values() for name, scored in held.items()]
        for model, ablated in study.ablated.items():
            unchanged = {id(scored) for methods in ablated.methods.values() for scored in methods[model]}
            for name, scored in (pair for held in ablated.runs.values() for pair in held.items()):
                runs += [] if id(scored) in unchanged else [{"name": name, "ablation_of": model} | scored.provenance]
        provenance = {"runs": runs, "failures": study.failures, "reference": given.reference, "venue": given.venue}
        provenance |= {"seed": given.seed, "n_boot": given.n_boot}
        super().__init__(folder, "Results", compared.summary, study.notes, provenance)
        # Each table and figure says what holds for its own benchmark.
        self.caveat = SYNTHETIC if compared.synthetic else ""
        self._study, self._venue = study, VENUES[given.venue.lower()]
        self._floats: dict[str, tuple[str, str]] = {}  # The section and the LaTeX, by the file that it shows.
        self._latex_captions = {name: own["latex"] for name, own in given.captions.items() if isinstance(own, dict)}
        self.colours = colours_for(list(given.groups), given.reference)
        self.csv(study.metrics, "metrics.csv")
        self.csv(study.pairs, "pairs.csv")
        for name, table in {"ablations.csv": study.ablations, "gaps.csv": study.gaps}.items():
            if len(table):
                self.csv(table, name)

    def add(self, thing: Any, name: str, caption: str = "", key: str = "") -> None:
        """As in any report. The study's `captions` replace `caption`, and not the `key` that explains a figure."""
        notes, own = self._notes_for(caption), self._study.parameters.captions.get(slug(name), caption)
        caption = own if isinstance(own, str) else caption
        key = joined([key, take_note(thing) if isinstance(thing, Figure) else ""])
        settings: dict[Any, Any] = {"figure.figsize": (self._venue.column, 2)}  # By which a table finds the venue.
        with mpl.rc_context(settings if tables.is_table(thing) else {}):
            super().add(thing, name, joined([caption, key]))
        name = slug(name)
        if thing is None or isinstance(thing, Mapping | Markup):
            return
        if not tables.is_table(thing):
            opening = self._latex_captions.get(name) or running_text(caption or name)
            latex = self._figure_float(name, f"{opening} {running_text(joined([key, notes]))}".strip())
            self._floats[f"figures/{name}.pdf"] = self._heading, latex
        elif f"tables/{name}.tex" in self._files and (name != "main" or len(self._study.runs) > 1):
            # With one benchmark, that benchmark's table holds all that the main one does.
            self._floats[f"tables/{name}.tex"] = self._heading, rf"\input{{tables/{name}.tex}}"

    def _notes_for(self, caption: str) -> str:
        """A figure whose caption names one of the benchmarks gets only that one's notes."""
        compared = self._study.comparison
        named = [name for name, runs in compared.runs.items() if next(iter(runs.values())).benchmark.title in caption]
        return for_a_paper(compared.notes_on(named[0]) if len(named) == 1 else compared.notes)

    def _figure_float(self, name: str, caption: str) -> str:
        with Image.open(self._draft / "figures" / f"{name}.png") as picture:
            inches = picture.width / picture.info["dpi"][0]
        may_shrink = 1.01 if self._venue.smallest_type else 1.1
        is_wide = inches > may_shrink * self._venue.column and self._venue.page > self._venue.column
        environment, room = ("figure*", self._venue.page) if is_wide else ("figure", self._venue.column)
        width = r"\linewidth" if inches > room - 0.02 else f"{inches:.2f}in"
        return "\n".join(
            [
                rf"\begin{{{environment}}}[tp]",
                r"\centering",
                rf"\includegraphics[width={width},height=0.8\textheight,keepaspectratio]{{figures/{name}.pdf}}",
                rf"\caption{{{caption}}}",
                rf"\label{{fig:{label_of(name)}}}",
                rf"\end{{{environment}}}",
            ]
        )

    def finish(self) -> None:
        """Write the LaTeX files and the page. If a model has failed, end with an error after that."""
        study, found = self._study, macros(self._study)
        benchmarks = [next(iter(runs.values())).benchmark for runs in study.runs.values()]
        citations = [citation for benchmark in benchmarks if (citation := benchmark.paper.citation)]
        bibtex = "\n".join(citation.bibtex for citation in citations).replace("é", r"{\'e}")
        floats = {name: held for name, held in self._floats.items() if name in self._files}
        references = {citation.key: _reference(citation) for citation in citations}
        cited = {key for entry in study.parameters.models.values() for key in citation_of(entry).split(",") if key}
        values = {
            "venue": self._venue,
            "warning": self.caveat,
            "method": method.cited(study),
            "findings": findings(study.comparison, found),
            "first_table": next((label_of(Path(name).stem) for name in floats if name.startswith("tables/")), ""),
            "has_ablations": "tables/ablations.tex" in floats,
            "floats": [latex for section, latex in floats.values() if section != APPENDIX],
            "appendix": [latex for section, latex in floats.values() if section == APPENDIX],
            "references": {key: f"The entry {tex(key)} of your bibliography." for key in sorted(cited)} | references,
            "objections": list(map(running_text, lines(objections(study)))),
            "bibtex": bibtex,
        }
        section = _filled("section.tex.jinja", values)
        self._write("numbers.tex", numbers_tex(study, found))
        self._write("references.bib", bibtex)
        self._write("section.tex", section)
        self._write("results.tex", _filled("results.tex.jinja", values | {"section": section}))
        super().finish()
        if study.failures:
            raise InputError(
                f"The results in {self.folder} are written without what failed. Once its cause is fixed, the same "
                f"command tries only that. {' '.join(study.failures)}"
            )


def objections(study: Study) -> list[Note]:
    """What a reviewer may object to, and the paper itself does not say."""
    notes = list(study.notes)
    for name in study.runs:
        published, unlike = score_tables.published_beside(study, name)
        notes += [Note("no_published", {"text": published})] if published and isinstance(published, str) else []
        notes += [note for note in unlike if not note.values["what"]]
    return [
        note
        for note in notes
        if note.type not in (*FOR_A_PAPER, *_ROUTINE)
        and note.values.get("n", 1) >= _NEGLIGIBLE * note.values.get("of", 1)
    ]


def _filled(template: str, values: dict[str, Any]) -> str:
    source = resources.files(__package__).joinpath(template).read_text(encoding="utf-8")
    return jinja2.Template(source, "<%", "%>", "<<", ">>", "<#", "#>", trim_blocks=True).render(values).rstrip() + "\n"


def _published_models(benchmark: Benchmark) -> list[str]:
    return (
        list(benchmark.published()["model"])
        if (resources.files(f"analysis.benchmarks.{benchmark.name}") / "published").is_dir()
        else []
    )


def _reference(citation: Citation) -> str:
    authors = ", ".join(" ".join(reversed(author.split(", "))) for author in citation.authors)
    where = f"arXiv:{citation.arxiv}, " if citation.arxiv else ""
    return running_text(f"{authors}. {citation.title}. {where}{citation.year}.")
