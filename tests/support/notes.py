"""A result's notes, as values."""


def noted(result, note_type):
    """The values of each note of that type."""
    return [dict(note.values) for note in result.notes if note.type == note_type]


def warnings_of(result):
    """For each warning that the replies carry, the number of items that have it."""
    return {values["text"]: values["n"] for values in noted(result, "warning")}
