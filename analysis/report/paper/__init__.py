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
from analysis.core.notes import SYNTHETIC, joined, lines
from analysis.core.workspace import workspace
from analysis.report import folders, tables
from analysis.report.figures import take_note
from analysis.report.latex import label_of, running_text
from analysis.report.paper import method
from analysis.report.paper.macros import findings, macros, numbers_tex
from analysis.report.theme import VENUES, colours_for, theme
from analysis.report.writer import Report
from analysis.results.study import Study, StudyEstimate, price, run_jobs
from analysis.results.study.study_file import StudyParameters

_TAKEN_NAMES = ("main", "scores", "ablations", "stability")  # Of tables, beside those that are named after a benchmark.


def run_study(**parameters: Any) -> Study | StudyEstimate:
    """Run what a study lacks, open the rest, and compare. It takes the names of a study's file, as in docs/paper.md.

    With `dry_run` it asks nothing, and returns an estimate.
    """
    given = StudyParameters.of(parameters)
    _check(given)
    return price(given) if given.dry_run else run_jobs(given)


def _check(given: StudyParameters) -> None:
    """Refuse what would go wrong only when the report is written, after all the work."""
    theme(given.venue)
    names = [name_of(benchmark) for benchmark in given.benchmarks]
    if taken := [name for name in names if name in _TAKEN_NAMES]:
        raise InputError(f"tables/{taken[0]}.tex is taken. Give the benchmark {taken[0]} another name.")
    if isinstance(given.published, list):
        packaged = [benchmark for name, benchmark in all_benchmarks().items() if name in names]
        known = {name for benchmark in packaged for name in _published_models(benchmark)}
        if unknown := [name for name in given.published if name not in known]:
            raise InputError(f"There is no published row {some_of(unknown)}. {suggest(unknown[0], known)}")


class PaperReport(Report):
    """Each table and figure that is added also goes into results.tex, in the order of adding."""

    def __init__(self, study: Study) -> None:
        given, compared = study.parameters, study.comparison
        folder = folders.Destination(
            given.out_dir, workspace() / "reports" / "paper", compared.synthetic, compared.selection
        )
        runs = [
            {"name": name} | scored.provenance
            for by_benchmark in (study.runs, study.ablated.runs if study.ablated else {})
            for by_name in by_benchmark.values()
            for name, scored in by_name.items()
            if by_benchmark is study.runs or name != given.reference
        ]
        provenance = {"runs": runs, "failures": study.failures, "reference": given.reference, "venue": given.venue}
        provenance |= {"seed": given.seed, "n_boot": given.n_boot}
        super().__init__(folder, "Results", compared.summary, study.notes, provenance)
        # Each table and figure says what holds for its own benchmark.
        self.caveat = SYNTHETIC if compared.synthetic else ""
        self._study, self._venue = study, VENUES[given.venue.lower()]
        self._floats: dict[str, str] = {}  # LaTeX, by the file that it shows.
        self.colours = colours_for(list(given.groups), given.reference)
        self.csv(study.metrics, "metrics.csv")
        self.csv(study.pairs, "pairs.csv")

    def add(self, thing: Any, name: str, caption: str = "") -> None:
        """As in any report. A figure's note moves from the picture into its caption."""
        if isinstance(thing, Figure):
            caption = " ".join(filter(None, [caption, take_note(thing)]))
        settings: dict[Any, Any] = {"figure.figsize": (self._venue.column, 2)}  # By which a table finds the venue.
        with mpl.rc_context(settings if tables.is_table(thing) else {}):
            super().add(thing, name, caption)
        name = slug(name)
        if thing is None or isinstance(thing, Mapping | Markup):
            return
        if not tables.is_table(thing):
            self._floats[f"figures/{name}.pdf"] = self._figure_float(name, joined([caption, self._caveat]))
        elif f"tables/{name}.tex" in self._files:
            self._floats[f"tables/{name}.tex"] = rf"\input{{tables/{name}.tex}}"

    def _figure_float(self, name: str, caption: str) -> str:
        with Image.open(self._draft / "figures" / f"{name}.png") as picture:
            inches = picture.width / picture.info["dpi"][0]
        is_wide = inches > 1.1 * self._venue.column and self._venue.page > self._venue.column
        environment, room = ("figure*", self._venue.page) if is_wide else ("figure", self._venue.column)
        width = r"\linewidth" if inches > room - 0.02 else f"{inches:.2f}in"
        return "\n".join(
            [
                rf"\begin{{{environment}}}[tp]",
                r"\centering",
                rf"\includegraphics[width={width},height=0.8\textheight,keepaspectratio]{{figures/{name}.pdf}}",
                rf"\caption{{{running_text(caption or name)}}}",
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
        source = resources.files(__package__).joinpath("results.tex.jinja").read_text(encoding="utf-8")
        floats = {name: text for name, text in self._floats.items() if name in self._files}
        template = jinja2.Template(source, "<%", "%>", "<<", ">>", "<#", "#>", trim_blocks=True)
        text = template.render(
            venue=self._venue,
            warning=self.caveat,
            method=method.cited(study),
            findings=findings(study.comparison, found),
            shown=[Path(name).stem for name in floats if name.startswith("tables/")],
            floats=list(floats.values()),
            references={citation.key: _reference(citation) for citation in citations},
            objections=[running_text(line) for line in lines(note for note in study.notes if note.type != "spending")],
            bibtex=bibtex,
        )
        self._write("numbers.tex", numbers_tex(study, found))
        self._write("references.bib", bibtex)
        self._write("results.tex", text + "\n")
        super().finish()
        if study.failures:
            raise InputError(
                f"The results in {self.folder} are written without what failed. Once its cause is fixed, the same "
                f"command tries only that. {' '.join(study.failures)}"
            )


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
