"""What stops a picture from being drawn."""

from karar.messages import KararError, phrase


class PlotNeedsModel(KararError):
    plot: str
    models: list[str]
    given: str
    text = phrase("plot.{plot} draws these models: {models}. It cannot draw this {given}.")


class PlotNeedsAssessment(KararError):
    plot: str
    text = phrase(
        "plot.{plot} draws the result of karar.assess, of karar.compare, or of karar.evaluate on "
        "labelled rows."
    )


class PlotNeedsComparison(KararError):
    text = phrase("plot.comparison draws the result of karar.compare.")


class PlotNeedsBinaryProbabilities(KararError):
    plot: str
    text = phrase("plot.{plot} needs probabilities of two classes.")


class PlotNeedsDecisions(KararError):
    text = phrase("These scores have no cut-off. Give karar.assess a threshold.")


class PlotNeedsCost(KararError):
    text = phrase(
        "The cost curve needs two classes and the cost of a missed event. "
        "Give cost= to karar.assess, karar.compare or karar.evaluate."
    )


class PlotNeedsBothClasses(KararError):
    plot: str
    text = phrase("plot.{plot} needs rows of at least two classes.")


class NoNumbersToDraw(KararError):
    plot: str
    count: int
    text = phrase("plot.{plot} needs numeric columns that vary: at least {count}.")


class NotAnAxis(KararError):
    column: str
    text = phrase("{column!r} cannot be an axis, since it is not a numeric column that varies.")


class WrongAxisCount(KararError):
    low: int
    high: int
    text = phrase("Give columns= from {low} to {high} different columns.")


class HeldAndDrawn(KararError):
    column: str
    text = phrase("{column!r} is in both columns= and at=. Leave it out of one.")


class WrongAxesKind(KararError):
    text = phrase('Three columns need axes made with projection="3d", and fewer need flat ones.')


class NoRowsToDraw(KararError):
    text = phrase("The table has no rows to draw.")


class SparseNotDrawn(KararError):
    text = phrase("A sparse matrix cannot be drawn. Give a table or a dense array.")
