"""What karar says about explanations and reasons."""

from karar.messages import KararError, phrase


class NoEvidenceByColumn(KararError):
    wanted: str
    model: str
    text = phrase(
        "{wanted!r} needs a score that is a sum over the columns, and this model has none "
        "({model}). Use 'explain' to see how it decides, or fit a logistic regression, naive "
        "Bayes, LDA or a scorecard. To compare only those, give 'karar compare' the option "
        "--model logistic,naive-bayes,lda,scorecard."
    )


class EventIsMajority(KararError):
    event: str
    other: str
    share: float
    text = phrase(
        "The event was guessed to be {event!r}, but that is {share:.0%} of the rows. Reasons, "
        "costs and points are backwards if it is the good outcome. Name the adverse outcome when "
        "fitting, with --event (event= in Python): {event!r} or {other!r}."
    )


class NoEffectCurve(KararError):
    column: str
    text = phrase("{column!r} has no effect curve: only numbers and categories have one.")


class NoSuchRow(KararError):
    row: int
    rows: int
    text = phrase("There is no row {row:d}. The table's rows are numbered from 1 to {rows:d}.")


class NeedsRow(KararError):
    text = phrase(
        "This model's score is not a sum over the columns, so it cannot rank them. "
        "Choose a row to explain, with --row."
    )
