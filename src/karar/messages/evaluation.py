"""What is said when models are compared, judged and watched."""

from numbers import Real

from karar.messages import KararError, Note, counted, phrase
from karar.messages.wording import argument


class OnlyForTwoClasses(KararError):
    option: str
    classes: int
    text = phrase("{option} applies to two classes only, and the target has {classes}.")


class TooFewForFolds(KararError):
    folds: int
    text = phrase(
        "There are too few rows for {folds} folds: each fold needs rows to test, and two classes "
        "to learn from. Try fewer folds."
    )


class UnscoredRows(Note, key="unscored-rows"):
    rows: int
    text = counted(
        "{rows} row has no score and was left out.",
        "{rows} rows have no score and were left out.",
        "rows",
    )


class ScoreRunsBackwards(Note, key="score-runs-backwards"):
    event: str
    text = phrase(
        "Rows of the event, {event!r}, have the lower scores, so the AUC is below 0.5. "
        "If a high score means the other class, negate it or name the other event."
    )


class OneScoreRunsBackwards(Note, key="one-score-runs-backwards"):
    score: str
    event: str
    text = phrase(
        "In {score!r}, rows of the event, {event!r}, have the lower scores, so its AUC is below "
        "0.5 and the test is no fair comparison. If a high score means the other class, negate it."
    )


class CandidateFailed(Note, key="candidate-failed"):
    model: str
    reason: str
    text = phrase("{model!r} could not be fitted, and the others went on. {reason}")


class SlowCandidates(Note, key="slow-candidates"):
    models: list[str]
    text = counted(
        "{models!r} would be slow on a table of this size and was left out. Name it with "
        "`model=|models=` to include it.",
        "{models!r} would be slow on a table of this size and were left out. Name them with "
        "`model=|models=` to include them.",
        "models",
    )


class ScorecardLeftOut(Note, key="scorecard-left-out"):
    event: str
    text = phrase(
        "The scorecard was left out: its points need the adverse outcome, and {event!r} is only a "
        "guess at it. Name the event with `event=` to include it."
    )


class PossibleLeak(Note, key="possible-leak", grave=True):
    column: str
    accuracy: float
    text = phrase(
        "{column!r} alone tells the class of {accuracy:.1%} of the rows. If it is only known "
        "after the outcome, these figures are too good: leave it out with "
        "`exclude=|DataFrame.drop`."
    )


class PossiblePartialLeak(Note, key="possible-partial-leak", grave=True):
    column: str
    label: str
    share: float
    text = phrase(
        "{column!r} alone picks out {share:.0%} of the rows of {label!r}, and is the same in "
        "nearly all rows of the other class. If it is only known after the outcome, these figures "
        "are too good: leave it out with `exclude=|DataFrame.drop`."
    )


class GroupedByIdentifier(Note, key="grouped-by-identifier"):
    """Only in files of format 2."""

    column: str
    values: int
    rows: int
    text = phrase(
        "{column!r} repeats ({values} values in {rows} rows), so each value's rows were kept "
        "together. If those rows are unrelated, leave it out with `exclude=|DataFrame.drop`."
    )


class CopiesKeptTogether(Note, key="copies-kept-together"):
    rows: int
    text = phrase(
        "{rows} rows are exact copies of others. Each was kept with its original, so "
        "that no model was tested on rows that it had learned."
    )


class RareClasses(Note, key="rare-classes"):
    classes: list[str]
    folds: int
    text = counted(
        "{classes!r} has fewer rows than the {folds} folds, so its figures are rough.",
        "{classes!r} have fewer rows than the {folds} folds, so their figures are rough.",
        "classes",
    )


class CountsDealt(Note, key="counts-dealt"):
    text = phrase(
        "The table counts the cases of each class for each kind of row, so single cases were "
        "dealt to the folds, not whole rows."
    )


class NoBetterThanBaseRate(Note, key="no-better-than-base-rate", grave=True):
    model: str
    text = phrase(
        "Even the best model, {model!r}, is not clearly better than giving every row the base rate."
    )


class NoCheaperThanBaseRate(NoBetterThanBaseRate, key="no-cheaper-than-base-rate"):
    text = phrase(
        "Even the best model, {model!r}, does not clearly cost less than giving every row the same "
        "decision."
    )


class Calibrated(Note, key="calibrated"):
    slope: float
    text = phrase(
        "The probabilities were calibrated on out-of-fold scores: the log-odds are multiplied by "
        "{slope:.3g} and shifted."
    )


class PrevalenceCorrected(Note, key="prevalence-corrected"):
    event: str
    share: float
    prevalence: float
    text = phrase(
        "{event!r} is {share:.1%} of the training rows. The probabilities were corrected to a "
        "prevalence of {prevalence:.2%}."
    )


class FiguresAtPrevalence(Note, key="figures-at-prevalence"):
    prevalence: float
    text = phrase(
        "The figures of the development rows are reweighted to a prevalence of {prevalence:.2%}, "
        "to match the model's risks."
    )


class SharedWithDevelopment(Note, key="shared-with-development", grave=True):
    shared: int
    rows: int
    text = phrase(
        "The test sample shares {shared} of its {rows} rows with the development sample, so its "
        "figures flatter the model."
    )


class CutOffByCost(Note, key="cut-off-by-cost"):
    event: str
    cost: float
    threshold: float
    text = phrase(
        "Missing a row of {event!r} costs {cost} times as much as a false alarm, so it is "
        "predicted from a probability of 1 / (1 + {cost}) = {threshold:.4g}."
    )


class CutOffBySensitivity(Note, key="cut-off-by-sensitivity"):
    event: str
    sensitivity: float
    threshold: float
    text = phrase(
        "{event!r} is predicted from a probability of {threshold:.4g}, which caught at least "
        "{sensitivity:.1%} of its rows out of fold. New rows will vary around that share."
    )


class CutOffByApproval(Note, key="cut-off-by-approval"):
    event: str
    approved: float
    threshold: float
    text = phrase(
        "{event!r} is predicted from a probability of {threshold:.4g}, which approved "
        "{approved:.1%} of the rows out of fold."
    )


class CutOffByBadRate(Note, key="cut-off-by-bad-rate"):
    event: str
    bad_rate: float
    approved: float
    threshold: float
    text = phrase(
        "{event!r} is predicted from a probability of {threshold:.4g}. Out of fold, that approved "
        "{approved:.1%} of the rows, the most within a bad rate of {bad_rate:.2%}."
    )


class CutOffByPoints(Note, key="cut-off-by-points"):
    points: int
    threshold: float
    text = phrase("Rows are approved from {points:d} points, or below a risk of {threshold:.4g}.")


CUT_OFF_NOTES = (
    CutOffByCost,
    CutOffBySensitivity,
    CutOffByApproval,
    CutOffByBadRate,
    CutOffByPoints,
)


class CutOffMoved(Note, key="cut-off-moved"):
    before: float
    after: float
    text = phrase(
        "The cut-off moved with the risks, from {before:.4g} to {after:.4g}, to go on flagging "
        "the same rows."
    )


class Recalibrated(Note, key="recalibrated"):
    rows: int
    slope: float
    shift: float
    before: float
    after: float
    text = phrase(
        "The model was recalibrated on the outcomes of {rows} rows: the log-odds are multiplied by "
        "{slope:.3g} and shifted by {shift:+.3f}. Their mean risk went from {before:.2%} to "
        "{after:.2%}."
    )


class Anchored(Recalibrated, key="anchored"):
    mean: float
    text = phrase(
        "The model was anchored to a mean risk of {mean:.2%} on {rows} rows: the log-odds are "
        "multiplied by {slope:.3g} and shifted by {shift:+.3f}. Their mean risk went from "
        "{before:.2%} to {after:.2%}."
    )


class ClassesRecalibrated(Note, key="classes-recalibrated"):
    rows: int
    slope: float
    shifts: list[float]
    text = phrase(
        "The model was recalibrated on the outcomes of {rows} rows: the classes' scores are "
        "multiplied by {slope:.3g} and shifted by {shifts:+.3f}."
    )


class FewToCalibrate(Note, key="few-to-calibrate"):
    label: str
    cases: float
    text = phrase("The calibration is rough, since {label!r} occurs in only {cases} of the rows.")


class CutOffNotForCost(Note, key="cut-off-not-for-cost", grave=True):
    threshold: float
    cost: float
    cheapest: float
    text = phrase(
        "The figures are for the model's own cut-off, {threshold:.4g}. "
        "A cost of {cost} calls for {cheapest:.4g}."
    )


class IdleCutOff(Note, key="idle-cut-off", grave=True):
    event: str
    threshold: float
    text = phrase(
        "At a cut-off of {threshold:.4g}, few or no rows of {event!r} are caught, since the risks "
        "seldom reach it. Choose the cut-off with `cost=`, `min_sensitivity=` or `threshold=`."
    )


class TrainingRowsAgain(Note, key="training-rows-again"):
    text = phrase(
        "These seem to be the rows that the model was fitted on, so the figures flatter it. "
        "Use new rows, or `karar compare`."
    )


class OneClassOnly(Note, key="one-class-only", grave=True):
    label: str
    text = phrase("Every labelled row is {label!r}, so figures that need both classes are blank.")


def check_share(option: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise KararError(
            "{option} must be a share above 0 and below 1, such as 0.05 for five in a hundred, "
            "not {value!r}.",
            option=argument(option),
            value=str(value),
        )


class Shrunk(Note, key="shrunk"):
    slope: float
    text = phrase(
        "To allow for overfitting, the log-odds were multiplied by {slope:.3f}, the bootstrap's "
        "corrected calibration slope (at most 1), and the intercept was set to keep the mean risk."
    )


class FoldsFailed(Note, key="folds-failed"):
    model: str
    folds: int
    reason: str
    text = counted(
        "{model!r} could not be fitted on {folds} fold, where it counts as the base rate: {reason}",
        "{model!r} could not be fitted on {folds} folds, where it counts as the base rate: "
        "{reason}",
        "folds",
    )


class ResamplesFailed(Note, key="resamples-failed"):
    failed: int
    count: int
    reason: str
    text = phrase(
        "The model could not be fitted on {failed} of the {count} resamples, which were left out: "
        "{reason}"
    )
