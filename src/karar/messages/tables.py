"""What karar says about files, columns and cells."""

from karar.messages import KararError, Note, phrase, say


class UnknownColumn(KararError):
    column: str
    nearest: str | None
    columns: list[str]

    def __str__(self) -> str:
        if self.nearest is None:
            return say("There is no column {column!r}. The columns are {columns!r}.", **vars(self))
        return say("There is no column {column!r}. Did you mean {nearest!r}?", **vars(self))


class SpellingsMerged(Note):
    column: str
    spellings: list[str]
    text = phrase(
        "In {column!r}, {spellings!r} differ only in case, spacing or Unicode form, "
        "and were read as one level."
    )


class CannotWrite(KararError):
    path: str
    reason: str
    text = phrase(
        "Cannot write {path!r}: {reason}. Check that its folder exists and has room, and that "
        "the file is not read-only or open in another program."
    )


class OutputIsInput(KararError):
    path: str
    text = phrase("{path!r} is an input, and karar never overwrites one. Choose another name.")
