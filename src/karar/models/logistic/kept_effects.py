"""From a fit to the effects that a model keeps: its slopes, comparisons and joint tests."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import numpy as np

from karar.messages import recording
from karar.models.contrast import ChiSquared
from karar.models.design import as_dense, sandwiched
from karar.models.logistic.effects.comparisons import (
    OddsComparison,
    Part,
    compound_columns,
    default_comparisons,
    terms_of_part,
    typical_values,
)
from karar.models.logistic.effects.slopes import Slopes
from karar.models.logistic.fit import Fit
from karar.models.logistic.model import Coefficients, Effects, JointTest
from karar.models.logistic.solvers.coordinates import standardised
from karar.numerics.arrays import Floats
from karar.passes.training import KNOT_SAMPLE_ROWS

MAX_KEPT_COVARIANCE = 500  # slopes; their covariance takes about 3 MB of a model file
_EXACT = 1e-9  # the unexplained share of a term's variance


def effects_of(fit: Fit) -> Effects:
    training, slopes = fit.problem.training, slopes_of(fit)
    blueprint = training.blueprint
    if not (columns := compound_columns(blueprint)):
        return Effects(slopes, {}, [], None, [])
    medians, quartiles = typical_values(blueprint, training.sample(KNOT_SAMPLE_ROWS))
    comparisons = default_comparisons(blueprint, medians, quartiles)
    tests = list(joint_tests(fit, columns))
    return Effects(slopes, medians, *estimated(fit, slopes, comparisons), tests)


def slopes_of(fit: Fit) -> Slopes:
    design, likelihood = fit.problem.design, fit.problem.likelihood
    is_term = (design.term_slots < design.slots.words.start) & (np.arange(len(design.terms)) > 0)
    terms, kept = np.flatnonzero(is_term), fit.problem.coordinates.kept
    fitted = terms.searchsorted(kept[is_term[kept]])
    centres = design.slot_means.copy()
    centres[design.slots.numbers] = design.statistics.mean
    coef, covariance, imputed = likelihood.by_score(fit.centred)[:, terms[fitted]], None, None
    if fit.covariance is not None and coef.size <= MAX_KEPT_COVARIANCE:
        rows, lower = fit.problem.slope_rows, np.tri(coef.size, dtype=bool)
        covariance = sandwiched(fit.covariance, rows.T)[lower]
        if imputed := fit.contrast(rows).imputed:
            imputed = imputed._replace(added=sandwiched(imputed.added, rows.T)[lower])
    aliases = {} if fit.problem.penalised else dict(_aliases(fit))
    centres, df = centres[design.term_slots[terms]], fit.uncertainty.df
    return Slopes(centres, fitted.tolist(), aliases, coef, covariance, df, imputed)


def _aliases(fit: Fit) -> Iterator[tuple[int, Floats]]:
    """The dropped terms that their own columns explain, as when a pair of levels has no rows."""
    design, kept = fit.problem.design, fit.problem.coordinates.kept
    if len(kept) == (design.deviations > 0).sum():
        return
    with recording():
        every = standardised(design, fit.problem.training.fixed_part().rows)
    columns = [set(term.columns) for term in design.terms]
    gram = None
    for dropped in np.setdiff1d(every.kept, kept).tolist():
        own = np.array([j for j in kept[1:] if columns[j] <= columns[dropped]], int)
        if not len(own):
            continue
        gram = every.gram(every.rows) if gram is None else gram
        at, position = every.kept.searchsorted(own), every.kept.searchsorted(dropped)
        shares = np.linalg.lstsq(gram[np.ix_(at, at)], gram[at, position])[0]
        if gram[position, position] - shares @ gram[at, position] < _EXACT:
            alias = np.zeros(len(kept) - 1)
            scales = design.deviations[dropped] / design.deviations[own]
            alias[kept.searchsorted(own) - 1] = shares * scales
            yield dropped - 1, alias


def estimated(
    fit: Fit, slopes: Slopes, comparisons: Sequence[OddsComparison]
) -> tuple[list[OddsComparison], Coefficients | None]:
    """The comparisons that these rows can estimate, and their log odds ratios, class by class."""
    if not comparisons:
        return [], None
    first, second = zip(*(comparison.rows() for comparison in comparisons), strict=True)
    weights, estimable = slopes.weights(fit.problem.design.blueprint, first, second)
    kept = np.flatnonzero(estimable & weights.any(axis=1)).tolist()
    comparisons, weights = [comparisons[i] for i in kept], weights[kept]
    terms = [comparison.column for comparison in comparisons] * len(slopes.coef)
    classes = fit.problem.reported.classes
    classes = classes and [name for name in dict.fromkeys(classes) for _ in comparisons]
    if fit.covariance is None:
        coef = (slopes.coef @ weights.T).ravel()
        return comparisons, Coefficients.without_errors(terms, classes, coef)
    rows = np.kron(np.eye(len(slopes.coef)), weights) @ as_dense(fit.problem.slope_rows)
    return comparisons, fit.figures(terms, classes, rows)


def joint_tests(fit: Fit, columns: Iterable[str]) -> Iterator[JointTest]:
    """Joint tests of a column's terms: all of them, the nonlinear ones, and the interactions."""
    if fit.covariance is None:
        return
    design = fit.problem.design
    for column in columns:
        for part in get_args(Part):
            if part == "column":
                test = column_test(fit, column)
            else:
                names = terms_of_part(design.blueprint, column, part)
                test = _test(fit, [term.name in names for term in design.terms])
            if test:
                yield JointTest(column, part, test)


def column_test(fit: Fit, *columns: str) -> ChiSquared | None:
    """Of every term that reads all these columns."""
    return _test(fit, [{*columns} <= {*term.columns} for term in fit.problem.design.terms])


def _test(fit: Fit, chosen: list[bool]) -> ChiSquared | None:
    return fit.test_of_zero(fit.problem.holding_at_zero(np.array(chosen))) if any(chosen) else None
