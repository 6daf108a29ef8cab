"""The notes that follow from a run: on its replies, settings, import and reader, and beside published runs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.benchmarks import prompts
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.paper import Published
from analysis.core.errors import some_of
from analysis.core.notes import Note
from analysis.parameters import ScoringParameters
from analysis.runs.store import Run


def notes_of(
    items: pd.DataFrame, run: Run, benchmark: Benchmark, provenance: Mapping[str, Any], scoring: ScoringParameters
) -> list[Note]:
    """They count among `items`, which may be only some of the run's."""
    notes = benchmark.notes(items)
    for facet in benchmark.facets_of(items) if isinstance(benchmark, DeclaredBenchmark) else ():
        notes += Note.counted("blank_facet", items[facet].isna().sum(), of=len(items), facet=facet)
    notes += _of_replies(items, scoring) + _of_settings(run) + _of_import(items, run)
    if "repeat_scores" in items:
        counts = items["repeat_scores"].map(len)
        notes += Note.counted("uneven_repeats", (counts < counts.max()).sum(), of=len(items))
    return notes + _of_reader(items, provenance, scoring) + _of_repeats(provenance)


def _of_replies(items: pd.DataFrame, scoring: ScoringParameters) -> list[Note]:
    lacking, size = items["status"].isin(["missing", "error"]).sum(), len(items)
    notes = Note.counted("skipped" if scoring.missing == "skip" else "no_reply", lacking, of=size)
    failures = items.loc[items["status"] == "error", "error"]
    notes += [Note("first_failure", {"text": str(text)[:200]}) for text in failures.head(1)]
    notes += Note.counted("unread", items["status"].isin(["unparsed", "empty"]).sum(), of=size)
    notes += Note.counted("cut_off", items["cut_off"].eq(True).sum())
    notes += Note.counted("failed_rotations", items["failed_rotations"].sum() if "failed_rotations" in items else 0)
    warnings = items["warning"].value_counts().items()
    return notes + [Note("warning", {"text": text, "n": n, "of": size}) for text, n in warnings]


def _of_settings(run: Run) -> list[Note]:
    notes = [Note("no_video")] if run.settings.get("frames") == 0 else []
    notes += [Note("frame_order", {"order": run.settings["frame_order"]})] if "frame_order" in run.settings else []
    return notes + ([Note("given_perception")] if run.settings.get("given_perception") else [])


def _of_import(items: pd.DataFrame, run: Run) -> list[Note]:
    imported, logged = run.about.get("import", {}), items.dropna(subset="logged_correct")
    theirs, ours = logged["logged_correct"].astype(bool), logged["score"] == 1
    sums = {"theirs": int(theirs.sum()), "ours": int(ours.sum()), "of": len(logged)}
    notes = Note.counted("logged_scorer", (theirs != ours).sum(), **sums)
    is_recorded = items["cut_off"].eq(True).any() or {"Inspect AI", "OpenAI Batch"} & set(imported.get("formats", ()))
    if imported and not is_recorded and items["status"].isin(["unparsed", "empty"]).any():
        notes.append(Note("cut_off_unknown"))
    unknown, skipped = imported.get("unknown_ids", []), imported.get("skipped_files", [])
    notes += Note.counted("unknown_ids", len(unknown), names=", ".join(unknown[:5]))
    notes += Note.counted("wrong_question", imported.get("wrong_question", 0))
    return notes + Note.counted("skipped_files", len(skipped), names=some_of(skipped, 10))


def _of_reader(items: pd.DataFrame, facts: Mapping[str, Any], scoring: ScoringParameters) -> list[Note]:
    if "reader" not in facts:
        return [Note("reader_unused")] if scoring.reader else []
    read = Note("reader", {"n": int((items["read_by"] == "reader").sum()), "reader": facts["reader"]})
    why = "reader_answers" if facts["reader_answers_itself"] else "readings_dropped"
    return [read, *Note.counted(why, facts["readings_dropped"])]


def _of_repeats(provenance: Mapping[str, Any]) -> list[Note]:
    facts = provenance.get("repeats", {"most": 0, "tasks": {}})
    notes = Note.counted("repeats", facts["most"])
    for task, of_task in facts["tasks"].items():
        if scores := of_task["scores"]:
            metric = f"{task} {of_task['metric']}" if len(facts["tasks"]) > 1 else of_task["metric"]
            spread = {"metric": metric, "low": min(scores), "high": max(scores), "sd": of_task["sd"]}
            notes.append(Note("repeat_spread", spread))
        if of_task.get("kappa") is not None:
            notes.append(Note("repeat_agreement", {name: of_task[name] for name in ("agreement", "kappa")}))
    return notes


def differences(run: Run, data: Dataset, n: int, published: Published) -> list[Note]:
    """A note for each way in which a run that is scored on `n` items differs. `what` is "" where that is not known."""
    settings, found = run.settings, {"synthetic questions": "questions"} if data.synthetic else {}
    if n != published.items:
        found[f"{n:,} items against {published.items:,}"] = f"items ({published.items:,} there)"
    shown = f"{settings['fps']:g} a second" if "fps" in settings else settings.get("frames")
    is_asked = "prompt" in settings
    if shown is not None and str(shown) != published.frames and (is_asked or "imported" in settings):
        found[f"frames: {shown} against {published.frames}"] = f"frames ({published.frames} there)"
    if "imported" in settings:
        found[f"imported, so the prompt {'is' if shown else 'and frames are'} not checked"] = ""
    elif not is_asked:
        found["a baseline, which sees no video"] = ""
    else:
        if settings.get("frame_size"):
            found[f"frames at most {settings['frame_size']} px"] = "resolution"
        is_default = prompts.name(data.benchmark, settings["prompt"]) == "default"
        found[published.prompt if is_default else "a custom prompt"] = "prompt"
    for name in filter(settings.__contains__, ("frame_order", "temperature", "repeats", "reasoning")):
        found[f"{name.replace('_', ' ')}: {settings[name]}"] = name.replace("_", " ")
    if "system" in settings:
        found["a system prompt"] = "prompt"
    found["other rules for extracting the answer"] = "answer extraction"
    return [Note("unlike_published", {"text": text, "what": what}) for text, what in found.items() if text]
