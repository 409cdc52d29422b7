"""Bayes' theorem with its working shown: P(H | E) = P(H) · P(E | H) / Σ P(H′) · P(E | H′)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from karar.messages import generative as said
from karar.messages import phrase, say
from karar.messages.document import Document, Facts, Grid
from karar.messages.options import DoesNotApply, check_range
from karar.messages.wording import Phrase, number
from karar.models.generative.family import check_total
from karar.numerics.arrays import Floats

Probabilities = Mapping[Any, float] | Sequence[float]


@dataclass(frozen=True, repr=False, eq=False)
class Working:
    """Priors, times each piece of evidence's likelihood, normalised. Print it to see the steps."""

    hypotheses: list[Any]
    log_priors: Floats
    evidence: list[str]
    log_likelihoods: Floats  # evidence × hypotheses
    decision: Any
    # The names that karar gave are keys in every language, and are translated only to be shown.
    coined: Mapping[Any, Phrase] = field(default_factory=dict)

    @property
    def priors(self) -> dict[Any, float]:
        return self._named(self.log_priors)

    @property
    def likelihoods(self) -> dict[str, dict[Any, float]]:
        return dict(zip(self.evidence, map(self._named, self.log_likelihoods), strict=True))

    @property
    def products(self) -> dict[Any, float]:
        return self._named(self._log_products)

    @property
    def total(self) -> float:
        """The total probability, or density, of the evidence."""
        return float(np.exp(self._log_total))

    @property
    def posterior(self) -> dict[Any, float]:
        return self._named(self._log_products - self._log_total)

    def results(self) -> dict[str, Any]:
        names = ("priors", "likelihoods", "products", "total", "posterior", "decision")
        return {name: getattr(self, name) for name in names}

    def summary(self) -> Document:
        evidence = [f"× {self._shown(name, j)}" for j, name in enumerate(self.evidence, 1)]
        steps = [
            (say("Prior"), self.log_priors),
            *zip(evidence, self.log_likelihoods, strict=True),
            (say("= Product"), self._log_products),
            (say("Posterior (product ÷ total)"), self._log_products - self._log_total),
        ]
        rows = [[name, *map(_from_log, logs)] for name, logs in steps]
        total = (say("Total (sum of the products)"), _from_log(self._log_total))
        outcome = Facts("", [total, (say("Decision"), self._shown(self.decision))])
        grid = Grid("", ["", *map(self._shown, self.hypotheses)], rows)
        return Document(say("Bayes' theorem"), [grid, outcome])

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def _log_products(self) -> Floats:
        return self.log_priors + self.log_likelihoods.sum(axis=0)

    @property
    def _log_total(self) -> float:
        return float(np.logaddexp.reduce(self._log_products))

    def _shown(self, name: Any, position: int = 0) -> str:
        return self.coined[name].filled({"number": position}) if name in self.coined else str(name)

    def _named(self, logs: Floats) -> dict[Any, float]:
        return dict(zip(self.hypotheses, np.exp(logs).tolist(), strict=True))


def bayes(
    priors: Probabilities | None = None,
    likelihoods: Probabilities | Sequence[Probabilities] | None = None,
    *,
    prevalence: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    positive: bool = True,
) -> Working:
    """The total probability of some evidence, and the posterior of each hypothesis.

    Give `priors` and `likelihoods`, P(evidence | hypothesis), as lists or as dicts by hypothesis.
    A list of several such likelihoods is evidence that is independent under each hypothesis.

    For a diagnostic test, give `prevalence`, `sensitivity` and `specificity` instead, and
    `positive=False` if its result was negative. The hypotheses are then "ill" and "not ill".
    """
    test = {"prevalence": prevalence, "sensitivity": sensitivity, "specificity": specificity}
    given = [name for name, value in test.items() if value is not None]
    if priors is not None and likelihoods is not None:
        if given or not positive:
            raise DoesNotApply(option=given[0] if given else "positive", setting="likelihoods")
        several = not isinstance(likelihoods, Mapping) and _are_collections(likelihoods)
        pieces: list[Any] = list(likelihoods) if several else [likelihoods]
        title = phrase("Likelihood {number}") if several else phrase("Likelihood")
        names = [title.one.format(number=j + 1) for j in range(len(pieces))]
        return _working(priors, names, pieces, dict.fromkeys(names, title))
    if priors is not None or likelihoods is not None or len(given) < len(test):
        raise said.BayesNeedsInputs
    assert prevalence is not None and sensitivity is not None and specificity is not None
    for name, value in test.items():
        check_range(name, value, 0, 1)
    ill, well = phrase("ill"), phrase("not ill")
    if positive:
        result, likelihood = phrase("Positive test"), [sensitivity, 1 - specificity]
    else:
        result, likelihood = phrase("Negative test"), [1 - sensitivity, specificity]
    states = {ill.one: prevalence, well.one: 1 - prevalence}
    coined = {name.one: name for name in (ill, well, result)}
    return _working(states, [result.one], [likelihood], coined)


def _are_collections(items: Any) -> bool:
    kinds = (Mapping, list, tuple, np.ndarray)
    return np.iterable(items) and {isinstance(item, kinds) for item in items} == {True}


def _working(
    priors: Probabilities,
    evidence: list[str],
    pieces: list[Probabilities],
    coined: dict[str, Phrase],
) -> Working:
    if isinstance(priors, str) or not np.iterable(priors):
        raise said.BayesNeedsInputs
    named = next((given for given in (priors, *pieces) if isinstance(given, Mapping)), None)
    hypotheses = [f"H{j + 1}" for j in range(len(priors))] if named is None else list(named)
    shares = _in_order("priors", priors, hypotheses)
    check_total(shares)
    table = [_in_order("likelihoods", piece, hypotheses) for piece in pieces]
    with np.errstate(divide="ignore"):
        log_priors, log_likelihoods = np.log(shares), np.log(table)
    products = log_priors + log_likelihoods.sum(axis=0)
    if np.isneginf(products).all():
        raise said.ImpossibleEvidence
    decision = hypotheses[products.argmax()]
    return Working(hypotheses, log_priors, evidence, log_likelihoods, decision, coined)


def _in_order(option: str, given: Any, hypotheses: list[Any]) -> list[float]:
    fits = np.iterable(given) and len(list(given)) == len(hypotheses)
    if not fits or (isinstance(given, Mapping) and set(given) != set(hypotheses)):
        raise said.OnePerHypothesis(option=option, hypotheses=[str(h) for h in hypotheses])
    values = [given[h] for h in hypotheses] if isinstance(given, Mapping) else list(given)
    for value in values:
        check_range(option, value, 0, 1)
    return [float(value) for value in values]


def _from_log(log: float) -> str:
    """Four digits of exp(log), even where a float cannot hold it."""
    if abs(log) < 700 or math.isinf(log):
        return number(math.exp(log), ".4g")
    exponent, fraction = divmod(log / math.log(10), 1)
    return f"{number(10**fraction, '.4g')}e{exponent:+.0f}"
