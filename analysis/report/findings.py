"""The computed sentences that every run's report opens with."""

from typing import Any

import pandas as pd

from analysis.core.frontend import as_typed
from analysis.results.estimates import COUNT_COLUMNS
from analysis.report import doubts
from analysis.report.words import count, number, title, word
from analysis.results.columns import blank_facets
from analysis.results.scored import Scored
from analysis.runs import settings


def stated(row: Any, value: str = "estimate") -> str:
    """A value and its interval in words."""
    if pd.isna(row[value]):
        return "undefined"
    figure = f"{number(row[value], signed=True)} points" if value == "difference" else f"{number(row[value])}%"
    if pd.isna(row["ci_low"]):
        return f"{figure} (too few videos for an interval)"
    return f"{figure} (95% interval {number(row['ci_low'])} to {number(row['ci_high'])})"


def at_stake(row: Any) -> str:
    """What a score owes to the reader, and what its unread, cut-off and failed replies could add. "" for nothing."""
    sentences = []
    if pd.notna(row.get("without_reader")):
        sentences.append(f"Without the reader it is {number(row['without_reader'])}%.")
    unread, cut_off, failed = (int(row[name]) for name in COUNT_COLUMNS)
    if unread or cut_off or failed:
        sentences.append(
            f"Of its replies, there are {unread:,} unread, {cut_off:,} cut off and {failed:,} failed or missing; "
            f"if all of those were right, it would be {number(row['if_right'])}%."
        )
    return " ".join(sentences)


def stakes_in_brief(scored: Scored) -> str:
    """The same for a whole run, as a note under scores that have no room for it. "" where nothing is at stake."""
    parts = []
    for name in scored.tasks:
        if doubts.has_doubts(first := scored.breakdown(task=name).head(1)):
            row, subject = first.iloc[0], f"{word(name)} " if len(scored.tasks) > 1 else ""
            change = f"{number(row['estimate'])} to {number(row['if_right'])}"
            parts.append(f"{subject}{doubts.doubt_counts(first).item()}, {word(row['metric'])} {change}")
    heading = "Replies unread/cut off/failed, and the score if those were right"
    return f"{heading}: {'; '.join(parts)} ({scored.model})." if parts else ""


def headline(scored: Scored) -> list[str]:
    """Each task's first metric, with its interval, its baselines and what is at stake."""
    sentences = []
    for name, task in scored.tasks.items():
        row = scored.breakdown(task=name).iloc[0]
        has_tasks = len(scored.benchmark.max_tokens) > 1
        subject = f"{title(name)}: {word(row['metric'])}" if has_tasks else title(row["metric"])
        sentence = f"{subject} is {stated(row)}"
        if row["metric"] == "accuracy":
            sentence += f", {task.units['score'].sum():,.0f} of {row['n']:,} right"
        if scored.benchmark.has_clusters:
            sentence += f", over {count(row['n_clusters'], 'source video')}"
        baselines = []
        if pd.notna(row["chance"]):
            baselines.append(f"chance is {number(row['chance'])}")
        if pd.notna(row["constant"]):
            baselines.append(f"the best constant answer ({row['constant_answer']}) scores {number(row['constant'])}")
        if baselines:
            sentence += f"; {', and '.join(baselines)}"
        sentences.append(f"{sentence}. {at_stake(row)}".strip())
    return sentences


def coverage(scored: Scored) -> list[str]:
    """How many items have a prediction, and how many replies could not be read."""
    items, status = scored.items, scored.items["status"].value_counts()
    absent = items[items["status"].isin(["missing", "error"])]
    scope = f" This report covers {scored.scope}." if scored.scope else ""
    sentences = [f"Coverage: {len(items) - len(absent):,} of {count(len(items), 'item')} have a prediction.{scope}"]
    if len(absent):
        fate = (
            as_typed("They count as wrong; `-p missing skip` leaves them out")
            if scored.scoring.missing == "wrong"
            else "They are left out"
        )
        sentences[0] += (
            f" Of the rest, {status.get('missing', 0):,} are missing and {status.get('error', 0):,} failed. {fate}."
        )
        for column in {"task", scored.benchmark.stratum, *scored.benchmark.filters.values()}:
            if len(gone := sorted(set(absent[column]) - set(items.drop(absent.index)[column]))):
                sentences.append(f"There is no prediction at all for {', '.join(gone)}.")
        sentences[1:] = sorted(sentences[1:])
    if status.get("error"):
        sentences.append(f"The first failure: {items['error'].dropna().iloc[0][:200]}")
    if unread := status.get("unparsed", 0) + status.get("empty", 0):
        cut = int(((items["status"] != "answered") & (items["doubt"] == "cut_off")).sum())
        parts = [f"{n:,} {kind}" for n, kind in ((status.get("empty", 0), "empty"), (cut, "cut off")) if n]
        empty = f" ({', '.join(parts)})" if parts else ""
        sentences.append(
            f"{count(unread, 'reply', 'replies')} could not be read{empty}. An unread reply is wrong, never guessed."
        )
    return sentences


def _log(scored: Scored) -> list[str]:
    sentences, imported = [], scored.run.about.get("import", {})
    if len(logged := scored.items.dropna(subset="logged_correct")):
        theirs, ours = logged["logged_correct"].astype(bool), logged["score"] == 1
        sentences.append(
            f"The log's own scorer gave {theirs.sum():,} of {len(logged):,} right "
            f"({number(100 * theirs.mean())}%), and "
            f"ours gives {ours.sum():,}. The verdicts differ on {count((theirs != ours).sum(), 'row')}."
        )
    if unknown := imported.get("unknown_ids"):
        sentences.append(
            f"Not scored: {count(len(unknown), 'unknown id')} in the predictions, such as {', '.join(unknown[:5])}."
        )
    if wrong := imported.get("wrong_question"):
        sentences.append(
            f"In {count(wrong, 'row')} video_name is not video_id: the script asked the wrong question, so no "
            "answer is taken from there."
        )
    if skipped := imported.get("skipped_files"):
        sentences.append(f"Files that hold no predictions were passed over: {', '.join(skipped[:10])}.")
    return sentences


def _notes(scored: Scored) -> list[str]:
    items = scored.items
    sentences = [f"Warning for {count(n, 'item')}: {text}." for text, n in items["warning"].value_counts().items()]
    if scored.run.settings.get("frames") == 0:
        sentences.append("The run shows the model no video (frames=0).")
    if order := scored.run.settings.get("frame_order"):
        sentences.append(f"The model is shown each clip's frames {order}, with rising times (frame_order={order}).")
    sentences += repeats(scored) + blank_facets(scored.benchmark, items)
    if cut := int(items["cut_off"].eq(True).sum()):
        sentences.append(
            f"{count(cut, 'reply', 'replies')} ended at the token limit, in mid-list or in a full "
            "spreadsheet cell. Only what was finished counts."
        )
    if failed := int(items["failed_rotations"].sum()) if "failed_rotations" in items else 0:
        sentences.append(
            f"{count(failed, 'rotated question')} got no reply, and the rotation scores count those as wrong."
        )
    return sentences


def repeats(scored: Scored) -> list[str]:
    """For a run with several replies a question: how far the repeats' scores are apart, and how well they agree."""
    if not (facts := scored.outcome.provenance.get("repeats")):
        return []
    sentences = [f"An item's score is the mean over its repeats, of which it has up to {facts['most']}."]
    for task, of_task in facts["tasks"].items():
        where = f"In {word(task)}, the" if len(facts["tasks"]) > 1 else "The"
        if scores := of_task["scores"]:
            sentences.append(
                f"{where} spread between repeats in {word(of_task['metric'])} is from {number(min(scores))}% to "
                f"{number(max(scores))}%, with a standard deviation of {number(of_task['sd'])} points, on the items "
                "that have every repeat."
            )
        if "agreement" in of_task:
            kappa = "" if of_task["kappa"] is None else f" (Fleiss's kappa {of_task['kappa']:.2f})"
            sentences.append(f"{where} agreement of two answers to one item is {number(of_task['agreement'])}%{kappa}.")
    return sentences


def reading(scored: Scored) -> list[str]:
    """What the reader did, if there was one."""
    facts = scored.outcome.provenance
    if "reader" not in facts:
        return ["The reader reads choices and intervals, and so was not used here."] if scored.scoring.reader else []
    read = count(int((scored.items["read_by"] == "reader").sum()), "reply", "replies")
    sentence = f"The reader {facts['reader']} found an answer in {read} that the rules had left unparsed."
    if dropped := facts["readings_dropped"]:
        why = "the quote did not bear it out"
        if facts["reader_answers_itself"]:
            why = "this reader answers the question itself: it found an answer in a control reply that has none"
        sentence += f" {count(dropped, 'reading was', 'readings were')} dropped, since {why}."
    if failed := facts["reader_failures"]:
        sentence += f" It failed on {count(failed, 'reply', 'replies')}, which the next run asks again."
    return [sentence]


def spending(scored: Scored) -> list[str]:
    """Where the replies were not made as was asked, and the run's tokens and cost, where they are known."""
    sentences = settings.surprises(scored.run)
    if (spent := scored.spending).tokens:
        sentences.append(f"The whole run has taken {spent}.")
    return sentences


def extremes(scored: Scored, facet: str, task: str | None = None) -> list[str]:
    """The strongest and the weakest group, among those with an interval."""
    table = scored.breakdown(facet, task=task).dropna(subset="ci_low").sort_values("estimate", kind="stable")
    if len(table) < 2:
        return []
    low, high = table.iloc[0], table.iloc[-1]
    overlap = " Their intervals overlap." if low["ci_high"] >= high["ci_low"] else ""
    subject = f"By {word(facet)}, {task + ' ' if task else ''}{low['metric']}"
    return [f"{subject} runs from {stated(low)} on {low['group']} to {stated(high)} on {high['group']}.{overlap}"]


def general(scored: Scored) -> list[str]:
    """The scores, then whatever qualifies them. Where predictions are lacking, that comes first."""
    lacking = scored.items["status"].isin(["missing", "error"]).mean() > 0.05
    first, second = (coverage, headline) if lacking else (headline, coverage)
    remarks = [*scored.reviewed.notes, *reading(scored), *_log(scored), *_notes(scored), *spending(scored)]
    return [*first(scored), *second(scored), *remarks]
