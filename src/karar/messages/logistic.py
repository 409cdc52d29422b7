"""What karar says about logistic and ordinal regression."""

from karar.messages import KararError, Note, counted, phrase, say
from karar.messages.questions import Choice, Question, entry, setting


class TooManyCoefficients(KararError):
    coefficients: int
    limit: int
    text = phrase(
        "The model would have {coefficients} coefficients, and the limit without a penalty is "
        "{limit}. Use `penalty='l2'`, or exclude columns with many levels."
    )


class MoreTermsThanRows(KararError):
    terms: int
    rows: int
    text = phrase(
        "There are {terms} terms but only {rows} rows, so maximum likelihood has no answer. "
        "Use `penalty='l2'` or `penalty='l1'`."
    )


class NeedsTwoClasses(KararError):
    option: str
    text = phrase("{option} applies only to a logistic model of two classes.")


class BadOrder(KararError):
    classes: list[str]
    text = phrase("The order must list each of {classes!r} once.")


class NeedsCovariance(KararError):
    result: str
    text = phrase("{result} needs standard errors, which this penalised or unfinished fit lacks.")


class TooFewClusters(KararError):
    text = phrase("Cluster-robust standard errors need at least two clusters.")


class TooFewCompleteRows(KararError):
    rows: int
    text = phrase(
        "Only {rows} rows have no missing value, which is too few for a complete-case fit. "
        "Exclude the columns with the most missing values."
    )


class DidNotConverge(KararError):
    text = phrase(
        "The fit did not converge, so there is no model. Look for extreme values or nearly "
        "identical columns, or use `penalty='l2'` with a greater strength."
    )


class UnpairedContrast(KararError):
    text = phrase(
        "A contrast takes two dicts that give values for the same columns. Give the columns that "
        "do not change in at=."
    )


class AliasedTerms(Note, key="aliased-terms"):
    terms: list[str]
    text = counted(
        "{terms!r} is a combination of earlier terms (aliased) and was dropped.",
        "{terms!r} are combinations of earlier terms (aliased) and were dropped.",
        "terms",
    )


class ConstantColumns(Note, key="constant-columns"):
    columns: list[str]
    text = counted(
        "{columns!r} is constant and was dropped.",
        "{columns!r} are constant and were dropped.",
        "columns",
    )


class Separation(Note, key="separation", grave=True):
    terms: list[str]
    label: str
    predicted: float
    observed: float
    text = phrase(
        "Separation: some rows are predicted perfectly by {terms!r}, so maximum likelihood has no "
        "finite estimate. This is Firth's fit instead. Its mean predicted risk of {label!r} is "
        "{predicted:.2%}, against {observed:.2%} observed."
    )


class OrdinalSeparation(Note, key="ordinal-separation", grave=True):
    terms: list[str]
    deviation: float
    text = phrase(
        "Separation: some rows are ordered perfectly by {terms!r}, so maximum likelihood has no "
        "finite estimate. A normal prior with standard deviation {deviation} holds each "
        "coefficient finite (per level, or per standard deviation of a number)."
    )


class WeakPrior(Note, key="weak-prior"):
    deviation: float
    text = phrase(
        "The terms are too nearly identical for the usual fit to converge. A normal prior with "
        "standard deviation {deviation} holds each coefficient finite (per level, or per standard "
        "deviation of a number)."
    )


class SeparationWithPrior(Note, key="separation-with-prior"):
    terms: list[str]
    deviation: float
    text = phrase(
        "Separation: some rows are predicted perfectly by {terms!r}, and Firth's fit does not "
        "converge. A normal prior with standard deviation {deviation} holds each coefficient "
        "finite (per level, or per standard deviation of a number)."
    )


class MixedSeparation(Note, key="mixed-separation", grave=True):
    terms: list[str]
    deviation: float
    text = phrase(
        "Separation: some rows are predicted perfectly by {terms!r}, so maximum likelihood has no "
        "finite estimate. A normal prior with standard deviation {deviation} holds each "
        "coefficient finite (per level, or per standard deviation of a number)."
    )


class ThinLevels(Question, Note, key="thin-levels"):
    column: str
    levels: int
    thin: int
    text = phrase(
        "{column!r} has {levels} levels, and {thin} of them have too few cases for a term of their "
        "own. It has a random intercept instead, which draws each level toward the average."
    )

    @property
    def choices(self) -> list[Choice]:
        return [
            setting(say("a random intercept"), taken=True, thin_levels="auto"),
            setting(say("a term for each level"), thin_levels="plain"),
        ]


class MatchedSetsFound(Question, Note, key="matched-sets-found"):
    column: str
    text = phrase(
        "Nearly every value of {column!r} has one case and its controls, so these were taken for "
        "matched sets, and the regression is conditional."
    )

    @property
    def choices(self) -> list[Choice]:
        return [
            setting(say("matched sets"), taken=True, strata=self.column),
            entry(say("the rows were not matched"), self.column, subject=False),
        ]


class MatchedOn(Note, key="matched-on"):
    terms: list[str]
    text = counted(
        "{terms!r} does not vary within the matched sets, so it has no odds ratio.",
        "{terms!r} do not vary within the matched sets, so they have no odds ratios.",
        "terms",
    )


class MatchedRisks(Note, key="matched-risks"):
    text = phrase(
        "Matching fixes the share of cases, so the probabilities are those of this sample, and "
        "not absolute risks. The intercept was set to give that share."
    )


class MatchedSeparation(Note, key="matched-separation", grave=True):
    deviation: float
    text = phrase(
        "Some term tells cases from controls in every set where it varies, so its odds ratio is "
        "infinite. A normal prior with SD {deviation} holds each coefficient finite."
    )


class ColumnsRemoved(Note, key="columns-removed"):
    columns: list[str]
    p_values: list[float]
    text = phrase("Backward selection removed, in this order, {columns!r}.")


class QuadratureUsed(Note, key="quadrature-used"):
    column: str
    text = phrase(
        "The levels of {column!r} are too small for Laplace's approximation, so its random "
        "intercept was fitted by adaptive quadrature."
    )


class LargeRandomIntercept(Note, key="large-random-intercept", grave=True):
    deviation: float
    text = phrase(
        "A random intercept has an SD of {deviation:.1f}. Laplace's approximation is poor there, "
        "so the odds ratios and their intervals may be far off. Use `cluster=` instead."
    )


class NeedsPlainTerms(KararError):
    result: str
    column: str
    text = phrase(
        "{result} is not available with the random intercept of {column!r}. For a term for each "
        "level, fit with `thin_levels=` set to plain, and ask for no random intercept."
    )


class FewEventsPerTerm(Note, key="few-events-per-term", grave=True):
    terms: int
    events: int
    wanted: int
    text = phrase(
        "There are too few events for the terms (events: {events}, terms: {terms}). With under "
        "{wanted} rows of the rarer outcome for each term, odds ratios are exaggerated and the fit "
        "looks better than it is. Use fewer columns or levels, or `penalty='l2'` for prediction."
    )


class DescentSeparation(Note, key="descent-separation", grave=True):
    terms: list[str]
    text = phrase(
        "Separation: some rows are predicted perfectly by {terms!r}, so the cost has no minimum "
        "and the coefficients grow with every step. The default solver gives Firth's finite fit."
    )


class NotConverged(Note, key="not-converged", grave=True):
    """Found only in saved models. Such a fit is now rescued or refused."""

    steps: int
    text = phrase(
        "The fit has not converged after {steps} steps, so its coefficients are approximate. "
        "Look for extreme values or nearly identical columns, or use a stronger penalty."
    )


class DescentNotConverged(Note, key="descent-not-converged", grave=True):
    steps: int
    rate: float
    text = phrase(
        "Gradient descent has not converged after {steps} steps at the rate {rate}. "
        "Take more steps, or raise the rate."
    )


class OrderAssumed(Note, key="order-assumed"):
    classes: list[str]
    text = phrase(
        "The classes were taken in sorted order: {classes!r}. If that is wrong, give order=[...]."
    )


class OrderRecoded(Note, key="order-recoded"):
    classes: list[str]
    text = phrase(
        "The labels 0, 1, ... were read as {classes!r}, which is how scikit-learn recodes them. "
        "If they mean something else, list the numbers themselves in order=[...]."
    )


class FewClusters(Note, key="few-clusters", grave=True):
    column: str
    clusters: int
    text = phrase(
        "{column!r} has only {clusters} clusters. With fewer than about 30, cluster-robust errors "
        "are themselves uncertain. Consider using it as a column instead."
    )


class RobustErrorsFloored(Note, key="robust-errors-floored"):
    text = phrase(
        "Robust errors collapse near separation, so each is at least the model-based one."
    )


class FewImputations(Note, key="few-imputations"):
    imputations: int
    fraction: float
    wanted: int
    text = phrase(
        "The fraction of missing information reaches {fraction:.2f}, so with {imputations} "
        "imputations another seed would give visibly different figures. Raise `imputations=` to "
        "{wanted} or more."
    )
