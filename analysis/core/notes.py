"""Notes: what a reader must know about a result. They travel with it as data, and are put into words only here."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from analysis.core.errors import some_of
from analysis.core.frontend import as_typed

SYNTHETIC = "Synthetic demo data: not a benchmark result."
MARK_COLUMNS = ["synthetic", "caveat"]
_SEPARATOR = "  "  # Between the lines of a caveat. No line holds two spaces in a row.


class Wording(NamedTuple):
    """A type's line is its `heading` and then each run's `detail`. A caveat goes onto every figure and table."""

    heading: str
    detail: str = ""
    is_caveat: bool = False
    most_details: int = 4  # On the line of a note that is no caveat, the largest first. The tables have the others.


_N, _N_OF = "{n:,}", "{n:,} of {of:,}"
WORDINGS = {
    # The data and its scope
    "synthetic": Wording(SYNTHETIC.rstrip("."), is_caveat=True),
    "benchmark": Wording("", "{text}", True),  # In the words of whoever defined it.
    "scope": Wording("Covers part of the items", "{scope}", True),
    "two_parts": Wording("Checkpoints are picked on a validation part, and tested on the rest", "{size}"),
    "trial_of_two_parts": Wording("The validation and the test part are each limited to a sample", is_caveat=True),
    "split_leaks": Wording("Source videos that the table's own split has in another part too", _N, True),
    "subset": Wording("On a subset of the release", _N_OF + " items"),
    "rows_left_out": Wording("Rows with no usable question or answer are left out", _N, True),
    "assumed_fps": Wording("Questions on a folder of frames, taken as one frame a second (see `folder_fps`)", _N, True),
    "table_changed": Wording("The table has changed since the run, which keeps its own questions", is_caveat=True),
    "corrected_answers": Wording("Right answers that differ from the run's own", "{n:,}, from {origin}", True),
    "blank_facet": Wording("Items that are in no group of a facet", "{facet} is blank for " + _N_OF),
    "late_intervals": Wording("Right intervals that start after their clip (times must be seconds)", _N, True),
    "no_durations": Wording("Questions whose clip is not at hand, so there is no whole-clip baseline", _N),
    "derived_fields": Wording("Actions with no `facet`, whose fields are derived from the caption", _N),
    "unread_facets": Wording("Actions with a `facet` of unknown shape, whose fields are derived from the caption", _N),
    "unknown_activities": Wording("Unknown activities, each kept as a domain of its own", "{names}"),
    "our_definitions": Wording("", "{text}"),
    # The replies
    "no_reply": Wording("Missing or failed replies count as wrong", _N_OF, True),
    "skipped": Wording("Items with no reply are left out", _N_OF, True),
    "first_failure": Wording("The first failure", "{text}"),
    "unread": Wording("Replies in which no answer can be read count as wrong", _N_OF),
    "median_for_unread": Wording(
        "In correlations and errors, items with no number count as the median right answer", "{n:,} as {median:g}"
    ),
    "no_correlation": Wording("There is no correlation, since all the answers or all the right ones are the same"),
    "cut_off": Wording("Replies that were cut off count only as far as they were finished", _N),
    "cut_off_unknown": Wording("Whether a reply was cut off is not recorded in the log"),
    "upper_bound": Wording(
        "If the unread, cut-off and failed replies were right, an overall score would improve by up to", "{gain}"
    ),
    "failed_rotations": Wording("Rotated questions with no reply count as wrong in the rotation scores", _N),
    "irregular_intervals": Wording(
        "Irregular intervals are scored as written",
        "{reversed:,} reversed, {overlapping:,} overlapping, {out_of_range:,} out of range",
    ),
    "warning": Wording("Warnings", "{text} ({n:,} of {of:,} items)"),
    "repeats": Wording("An item's score is the mean over its repeats", "up to {n:,}"),
    "uneven_repeats": Wording("Items with fewer repeats than the others", _N_OF),
    "repeat_spread": Wording("The spread between repeats", "{metric} from {low:.1f} to {high:.1f}, SD {sd:.1f}"),
    "repeat_agreement": Wording("Two answers to one item agree", "{agreement:.1f}%, Fleiss's kappa {kappa:.2f}"),
    # How they were made
    "no_video": Wording("The model is shown no video"),
    "frame_order": Wording("The frames are out of order, with rising times", "{order}"),
    "given_perception": Wording(
        "Each judgement prompt holds the true perception answer, which is our reading of the paper's condition",
        is_caveat=True,
    ),
    "answered_by": Wording("The server says that another model answered", "{name}"),
    "no_reasoning": Wording("No reply shows any reasoning, although an effort was requested", "{effort}"),
    "made_unalike": Wording("The replies were not all made alike", "{ways}"),
    "spending": Wording("Tokens taken", "{words}"),
    "logged_scorer": Wording(
        "The log's own scorer differs", "{theirs:,} of {of:,} right against our {ours:,}, on {n:,} rows"
    ),
    "unknown_ids": Wording("Predictions with unknown ids are not scored", "{n:,}, such as {names}"),
    "wrong_question": Wording("Rows on which the script asked the wrong question count as failed", _N),
    "skipped_files": Wording("Files that hold no predictions were passed over", "{names}"),
    "unlike_published": Wording("Differences from the published runs", "{text}", most_details=20),
    # Judges, readers and reviews
    "embedded_judge": Wording("Scores from the embedded judge cannot be compared with published ones", is_caveat=True),
    "unjudged_actions": Wording("Actions left out because the judge failed (run again to retry)", _N, True),
    "invented_evidence": Wording("Matches that earned nothing, since the judge's quote is not in the caption", _N),
    "reader": Wording("Replies that only the reader could read", "{n:,}, by {reader}"),
    "reader_unused": Wording("The reader reads choices, intervals and numbers, and was not used"),
    "readings_dropped": Wording("Readings dropped, since the quote does not bear them out", _N),
    "reader_answers": Wording("Readings dropped, since the reader found an answer in a control reply with none", _N),
    "no_judge": Wording("No judge was asked, so a right reply in other words than the references' counts as wrong"),
    "unused_verdicts": Wording("People's verdicts correct a judge, so they are not used until `judge` is set", _N),
    "unjudged_replies": Wording("Replies left out of the judge's scores, since it gave no verdict", _N, True),
    "judge_unchecked": Wording("Nobody has checked the judge's verdicts, so its bias is unknown"),
    "judge_checked": Wording(
        "People's verdicts, which corrected_accuracy takes for a random sample, agree with the judge's",
        "{agreement:.1f}% of {n:,}, Cohen's kappa {kappa:.2f}",
    ),
    "excluded": Wording("Items that a review excluded", _N_OF, True),
    "corrected_readings": Wording("Readings that a review corrected", _N, True),
    "without_review": Wording("Without the review", "{scores}"),
    "review_idle": Wording("The review file changes no score", "{file}"),
    "review_warning": Wording("", "{text}"),
    # Comparisons
    "left_out_synthetic": Wording("Left out, since they are synthetic"),
    "left_out": Wording("Left out", "{why}"),
    "no_prediction": Wording("Left out of a task for which they hold no prediction", "{task}"),
    "set_apart": Wording("Set apart, since they have only part of the items", _N_OF),
    "shared_items": Wording("Pairs are tested on the items that the runs share", _N_OF, True),
    "revised_answers": Wording("Items whose right answer differs between the runs are in no pair", _N),
    "unlike_facets": Wording("There is no breakdown by a column whose values differ between the runs", "{names}"),
    "reference": Wording("Only the pairs with the reference are tested, and Holm's correction is over those", "{name}"),
    "no_reference": Wording("No pair is tested where the reference has no result", "{name}"),
    "same_replies": Wording("These hold the same replies"),
    "unequal_scoring": Wording("The runs were scored with different values", "{names}"),
    "unequal_settings": Wording("The runs differ in their settings", "{name} is {values}"),
    "shortened": Wording("Long replies are scored whole, and shortened in items.csv"),
    "could_explain": Wording("Unread, cut-off or failed replies could explain a lead", "over {names}"),
    "first_reply_only": Wording("The errors are those of the first of each question's replies"),
    "model_labelled": Wording(
        "The categories' shares are model-labelled, and no person has checked them", "{by}", True
    ),
    "corrected_tags": Wording("The categories' shares are a model's tags, corrected by people's", "{by}"),
    "untagged": Wording("Wrong answers that the tagger has not tagged, such as those with no reply", _N_OF),
    "tagged_without_frames": Wording("Wrong answers whose clip is not at hand were tagged without frames", _N_OF),
    "categories_proposed": Wording("Nothing is tagged yet. Edit the proposed categories, and run again", "{file}"),
    "unlike_categories": Wording("People and the tagger use other names, so their agreement is too low", "{names}"),
    "not_a_sample": Wording("The tagged answers are not the viewer's random sample, so their shares may be biased"),
    "beside_the_sample": Wording("Tagged answers beside the random sample are left out of the shares", _N),
    "tags_on_replaced": Wording("Tagged answers whose reply was once replaced, so that the tag may be outdated", _N),
    "label_errors": Wording("Items whose gold answer is worth a look", _N),
    # What a reviewer may object to
    "no_published": Wording("", "{text}"),
    "failed_job": Wording("", "{text}"),
    "no_result": Wording("There is no result"),
    "unchecked_settings": Wording("Equal settings cannot be checked for imported runs"),
    "leak": Wording("The audit finds a leak: with no video, the options' text beats chance", "{places}"),
    "no_leak": Wording("No leak was found: after Holm's correction no probe beats chance, overall or in any group"),
    "no_options": Wording("No question has options, so there are no blind probes"),
    "faulty": Wording("Questions to look at", "{n:,} {fault}", most_details=8),
    "few_videos": Wording("The intervals are wide, since the source videos are few", _N),
    "not_significant": Wording("The gap is within the noise", "against {names}"),
    "reaches_zero": Wording("The test finds a gap, but its interval reaches zero", "against {names}"),
    "unstable_leader": Wording("With one video left out, the leader is not always kept", "{kept:.1f}% of cases"),
    "constant_matches": Wording("The best score is not significantly better than a constant answer", "“{answer}”"),
}
# What a paper's reader must know, in a paper's words. Any other note concerns only the authors.
FOR_A_PAPER = {
    **{name: WORDINGS[name] for name in ("synthetic", "embedded_judge", "given_perception")},
    "scope": Wording("Evaluated on a subset", "{size}{how}", True),
    "subset": Wording("Evaluated on a subset", _N_OF + " items", True),
    "rows_left_out": Wording("Items without a usable question or answer are excluded", _N, True),
    "assumed_fps": Wording("Items whose frames are assumed to be one second apart", _N, True),
    "split_leaks": Wording("Videos that are in another split too", _N, True),
    "corrected_answers": Wording("Items whose ground truth we corrected", _N, True),
    "no_reply": Wording("Missing responses count as wrong", _N_OF, True),
    "skipped": Wording("Items without a response are excluded", _N_OF, True),
    "unjudged_actions": Wording("Actions without a verdict from the judge are excluded", _N, True),
    "unjudged_replies": Wording("Responses without a verdict from the judge are excluded", _N, True),
    "excluded": Wording("Items excluded after review", _N_OF, True),
    "corrected_readings": Wording("Extracted answers corrected after review", _N, True),
    "shared_items": Wording("Tests use the items that all models share", _N_OF, True),
}


@dataclass(frozen=True)
class Note:
    """`type` is a key of WORDINGS. With no `runs`, it holds for all of them. `where` is a benchmark or a task."""

    type: str
    values: Mapping[str, Any] = field(default_factory=dict)
    runs: tuple[str, ...] = ()
    where: str = ""

    @property
    def is_caveat(self) -> bool:
        """Whether every figure and table must say it."""
        return WORDINGS[self.type].is_caveat

    @classmethod
    def counted(cls, type: str, n: int, **values: Any) -> list["Note"]:
        """A note with the count `n`, or none if that is 0."""
        return [cls(type, {"n": int(n), **values})] if n else []


def gathered(by_run: Mapping[str, Iterable[Note]], where: str = "") -> list[Note]:
    """Several runs' notes, each once, with the names of the runs that have it unless all of them do."""
    holders: dict[tuple[str, str], tuple[Note, dict[str, None]]] = {}
    for name, notes in by_run.items():
        for note in notes:
            holders.setdefault((note.type, json.dumps(note.values, default=str)), (note, {}))[1][name] = None
    return [
        replace(note, runs=tuple(names) if len(names) < len(by_run) else (), where=where)
        for note, names in holders.values()
    ]


def lines(notes: Iterable[Note], wordings: Mapping[str, Wording] = WORDINGS) -> list[str]:
    """The notes in words: a line for each type, whatever the number of runs. A type with no wording is left out."""
    by_type: dict[str, dict[str, list[str]]] = {name: {} for name in wordings}
    for note in sorted((note for note in notes if note.type in wordings), key=lambda note: -note.values.get("n", 0)):
        subject = " on ".join(filter(None, [some_of(note.runs, 12), note.where]))
        subjects = by_type[note.type].setdefault(wordings[note.type].detail.format(**note.values), [])
        subjects += [subject] if subject and subject not in subjects and note.type != "synthetic" else []
    said = []
    for name, details in by_type.items():
        parts = {detail: ", ".join(subjects) for detail, subjects in details.items()}
        if not (heading := wordings[name].heading):
            said += [f"For {subject}: {text}" if subject else text for text, subject in parts.items()]
        elif parts:
            each = [f"{who} ({what})" if who and what else who or what for what, who in parts.items()]
            if len(each) > (most := wordings[name].most_details) + 1 and not wordings[name].is_caveat:
                each = [*each[:most], f"and {len(each) - most} more"]
            said.append(f"{': '.join(filter(None, [heading, '; '.join(each)])).rstrip('.')}.")
    return [as_typed(" ".join(line.split())) for line in said]


def caveat(notes: Iterable[Note]) -> str:
    """What every figure and table must say."""
    return joined(lines(note for note in notes if note.is_caveat))


def for_a_paper(notes: Iterable[Note]) -> str:
    """What a paper's caption must say."""
    return joined(lines(notes, FOR_A_PAPER))


def joined(caveats: Iterable[str]) -> str:
    """Several caveats as one, with each line once."""
    return _SEPARATOR.join(dict.fromkeys(line for text in caveats for line in text.split(_SEPARATOR) if line))


def unsaid(caveat: str, said: str) -> str:
    """The lines of a caveat that a text does not hold already."""
    return joined(line for line in caveat.split(_SEPARATOR) if line not in " ".join(said.split()))


def marked(table: pd.DataFrame, synthetic: bool, caveat: str) -> pd.DataFrame:
    """`table` with the column `synthetic`, and with `caveat` if there is any. Both survive `concat` and a CSV file."""
    table = table.drop(columns=MARK_COLUMNS, errors="ignore").assign(synthetic=synthetic)
    return table.assign(caveat=caveat) if caveat else table


def caveat_of(table: pd.DataFrame) -> str:
    """All that a table's marks say. What holds for only some of its models is said under their names."""
    said = table.reindex(columns=["model", "caveat"]).astype(object).fillna("").astype(str).drop_duplicates()
    by_model = {
        str(model): [Note("benchmark", {"text": line}) for line in joined(texts).split(_SEPARATOR) if line]
        for model, texts in said.groupby("model", sort=False)["caveat"]
    }
    notes = gathered(by_model)
    is_synthetic = "synthetic" in table and table["synthetic"].eq(True).any()
    others = [note for note in notes if note.values["text"] != SYNTHETIC]
    return caveat([Note("synthetic"), *others] if is_synthetic or len(others) < len(notes) else others)
