"""Every row's probabilities and decision, from a model and a rule that never saw its label."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs
from numba.core.event import install_timer

from karar.encoding.target import Target
from karar.evaluation.contenders import BaseRate, Contender
from karar.evaluation.folds import Fold, Splitter
from karar.evaluation.policy import (
    HeldOut,
    Rule,
    is_mapped,
    needs_held_out,
    own_threshold,
    policy_for,
)
from karar.evaluation.study import Study
from karar.export.record import Policy, decisions_at
from karar.messages import KararError, recording
from karar.messages.evaluation import BadProbabilities, TooFewForInnerFolds
from karar.messages.progress import tracked
from karar.models.inference import predictions_only
from karar.numerics.arrays import Floats, Ints

INNER_FOLDS = 3


@dataclass(eq=False)
class Run:
    """One contender's results, fold by fold. Arrays are classes × rows."""

    contender: Contender
    policy: Policy
    scores: list[Floats] = field(default_factory=list)  # before any rule
    proba: list[Floats] = field(default_factory=list)
    decisions: list[Ints] = field(default_factory=list)
    seconds: float = 0.0
    failure: Exception | None = None

    @classmethod
    def of(cls, contender: Contender, policy: Policy) -> "Run":
        if isinstance(contender, BaseRate):  # it is calibrated as it is
            return cls(contender, structs.replace(policy, calibrate=False))
        return cls(contender, policy_for(contender.model, policy))

    def rule(self, target: Target, held_out: HeldOut | None) -> Rule:
        return Rule.learned(self.policy, target, own_threshold(self.contender.model), held_out)


@dataclass(frozen=True)
class Tested:
    """The rows in the order that they were tested. A counted row may be in several folds."""

    rows: Ints
    weights: Floats
    folds: Ints

    @classmethod
    def of(cls, tests: Sequence[tuple[Ints, Floats]]) -> "Tested":
        rows, weights = zip(*tests, strict=True)
        folds = np.repeat(np.arange(len(rows)), [len(tested) for tested in rows])
        return cls(np.concatenate(rows), np.concatenate(weights), folds)

    def held_out(self, study: Study, run: Run) -> HeldOut:
        return study.outcomes(self.rows, self.weights), np.hstack(run.scores)


def cross_scores(splitter: Splitter, runs: Sequence[Run], weights: Floats) -> Tested:
    """Give each run its scores on every fold of the rows with these weights."""
    folds = tracked(splitter.split(weights), splitter.folds)
    return Tested.of([_score_fold(splitter.study, runs, fold) for fold in folds])


def cross_decisions(splitter: Splitter, runs: Sequence[Run]) -> Tested:
    """Give each run its scores, probabilities and decisions on every fold."""
    tests = []
    for fold in tracked(splitter.split(splitter.study.weights), splitter.folds):
        tests.append(_score_fold(splitter.study, runs, fold))
        for run, rule in _fold_rules(splitter, runs, fold.train).items():
            run.proba.append(rule.proba(run.scores[-1]))
            run.decisions.append(
                decisions_at(run.proba[-1], splitter.study.target.event, rule.threshold)
            )
    return Tested.of(tests)


def _score_fold(study: Study, runs: Sequence[Run], fold: Fold) -> tuple[Ints, Floats]:
    standing = [run for run in runs if run.failure is None]
    recipes = [run.contender.recipe for run in standing]
    train, test = (study.subset(weights, recipes) for weights in fold)
    for run in standing:
        try:
            with predictions_only(), recording(), _timed(run):
                run.scores.append(run.contender.learn(train, is_mapped(run.policy))(test))
            if np.isnan(run.scores[-1]).any():
                raise BadProbabilities
        except Exception as error:  # anyone's classifier may raise anything
            run.failure = error
    return test.rows, test.weights


@contextmanager
def _timed(run: Run) -> Iterator[None]:
    """Less the time to compile or load kernels, which the first model would pay for all."""
    compiling: list[float] = []
    began = time.perf_counter()
    with install_timer("numba:compiler_lock", compiling.append):
        yield
    run.seconds += max(time.perf_counter() - began - sum(compiling), 0)


def _fold_rules(splitter: Splitter, runs: Sequence[Run], weights: Floats) -> dict[Run, Rule]:
    """A calibration or a cut-off is learned on folds of the fold's own training rows."""
    study, held_out = splitter.study, {}
    standing = [run for run in runs if run.failure is None]
    inner = {run: Run(run.contender, run.policy) for run in standing if needs_held_out(run.policy)}
    if inner:
        try:
            tested = cross_scores(replace(splitter, folds=INNER_FOLDS), [*inner.values()], weights)
        except KararError:
            for nested in inner.values():
                nested.failure = TooFewForInnerFolds()
        for run, nested in inner.items():
            run.seconds, run.failure = run.seconds + nested.seconds, nested.failure
            if run.failure is None:
                held_out[run] = tested.held_out(study, nested)
    totals = np.bincount(study.labels, weights)[: len(study.target.classes)]
    target = structs.replace(study.target, weights=totals.tolist())
    return {run: run.rule(target, held_out.get(run)) for run in standing if run.failure is None}
