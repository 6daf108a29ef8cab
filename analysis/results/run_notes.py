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
    """A note for each way in which a run that is scored on `n` items differs."""
    size, frames = published.items, published.frames
    settings = run.settings
    found = ["synthetic questions"] if data.synthetic else []
    if n != size:
        found.append(f"{n:,} items against {size:,}")
    shown = f"{settings['fps']:g} a second" if "fps" in settings else settings.get("frames")
    if "imported" in settings:
        if shown and str(shown) != frames:
            found.append(f"{shown} frames against {frames}")
        found.append(f"imported, so the prompt {'is' if shown else 'and frames are'} not checked")
    elif "prompt" not in settings:
        found.append("a baseline, which sees no video")
    else:
        if str(shown) != frames:
            found.append(f"frames: {shown} against {frames}")
        if settings.get("frame_size"):
            found.append(f"frames at most {settings['frame_size']} px")
        found.append(
            published.prompt if prompts.name(data.benchmark, settings["prompt"]) == "default" else "a custom prompt"
        )
    changed = ("frame_order", "temperature", "repeats", "reasoning")
    found += [f"{name.replace('_', ' ')}: {settings[name]}" for name in changed if name in settings]
    if "system" in settings:
        found.append("a system prompt")
    return [Note("unlike_published", {"text": text}) for text in (*found, "our parser") if text]
