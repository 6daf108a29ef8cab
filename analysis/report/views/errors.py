"""The sentences of the errors notebook."""

from analysis.report import findings as common
from analysis.report.words import count, p_words, title
from analysis.results.errors import Errors
from analysis.stats.paired import LEVEL


def findings(errors: Errors) -> list[str]:
    """For each model its wrong answers, their most common category and its surest weak slice; then the remarks."""
    sentences = []
    for row in errors.coverage.to_dict("records"):
        model = row["model"]
        said = [f"{model} is wrong on {row['wrong']:,} of {count(row['items'], 'item')}."]
        said.append(f"A reviewer has given {row['reviewed']:,} of those a category.")
        if row["reviewed"]:
            top = errors.taxonomy[errors.taxonomy["model"] == model].nlargest(1, "estimate").iloc[0]
            said.append(f"The most common is “{top['category']}”, at {common.stated(top)}.")
        if row["which"] == "chosen otherwise":
            said.append("They are not the viewer's random sample for this seed, so their shares may be biased.")
        sure = errors.slices[(errors.slices["model"] == model) & (errors.slices["p_holm"] < LEVEL)]
        if len(sure):
            worst = sure.nsmallest(1, "p").iloc[0]
            where = f"{worst['slice']} ({worst['task']})" if errors.units["task"].nunique() > 1 else worst["slice"]
            said.append(
                f"Its surest weak slice is {where}, with {worst['estimate']:.1f}% errors against "
                f"{worst['elsewhere']:.1f}% elsewhere (corrected {p_words(worst['p_holm'])})."
            )
        sentences.append(" ".join(said))
    for row in errors.agreement.dropna(subset="kappa").to_dict("records"):
        people = f"{row['first_person']} and {row['second_person']}"
        sentences.append(f"{people} agree with a kappa of {row['kappa']:.2f} on {count(row['n'], 'reply', 'replies')}.")
    if len(errors.label_errors):
        sentences.append(f"On {count(len(errors.label_errors), 'item')} the gold answer is worth a look.")
    if errors.items["is_choice"].eq(False).any():
        sentences.append(errors.benchmark.mistakes.rule)
    return sentences + errors.notes


def meanings(errors: Errors) -> str:
    """What each kind of error that occurs here means."""
    held = set(errors.units["kind"].dropna())
    return " ".join(
        f"{title(kind)}: {text}." for kind, text in errors.benchmark.mistakes.meanings.items() if kind in held
    )
