"""Every gradient and Hessian against finite differences, on numbers, levels, gaps and weights."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from oracles import central_differences

from karar.models.logistic.solvers.objective import Penalty
from karar.models.logistic.solvers.penalties import Jeffreys
from karar.models.logistic.solvers.problem import Problem
from karar.passes.dataset import Dataset
from karar.passes.preparation import prepare
from karar.passes.training import Recipe

LIKELIHOODS = {"binary": (2, None), "multinomial": (4, None), "ordinal": (4, [2, 0, 3, 1])}


def problem_of(kind, penalised=False):
    classes, order = LIKELIHOODS[kind]
    random, n = np.random.default_rng(0), 150
    table = pl.DataFrame(random.normal(size=(n, 9)) * np.arange(1, 10) + 5).with_columns(
        incomplete=np.where(np.arange(n) < 3, np.nan, random.normal(size=n)),
        colour=pl.Series([None, *random.choice(["red", "green", "blue"], n - 1)]),
        size=random.choice(["s", "l"], n),
        y=random.integers(classes, size=n),
        w=random.uniform(0.5, 3, n),
    )
    training = prepare(Dataset.of(table, "y", "w"), Recipe(missing="indicator"))
    problem = Problem.of(training, order, penalised)
    return problem, problem.null + random.normal(scale=0.1, size=len(problem.null))


@pytest.mark.parametrize("kind", LIKELIHOODS)
@pytest.mark.parametrize("ridge", [False, True])
def test_gradient_and_hessian(kind, ridge):
    problem, theta = problem_of(kind, ridge)
    objective = problem.objective.with_penalty(problem.elastic_net(0.1, 0) if ridge else Penalty())
    point = objective.at(theta)
    assert_allclose(
        point.gradient, central_differences(lambda t: objective.at(t).value, theta), atol=1e-6
    )
    assert_allclose(
        point.hessian, central_differences(lambda t: objective.at(t).gradient, theta), atol=1e-6
    )
    assert_allclose(objective.at(theta, second_order=False).gradient, point.gradient)


@pytest.mark.parametrize("kind", ["binary", "multinomial"])
def test_gradient_of_firths_penalty(kind):
    problem, theta = problem_of(kind)
    objective = problem.objective.with_penalty(Jeffreys())
    expected = central_differences(lambda t: objective.at(t).value, theta)
    assert_allclose(objective.at(theta).gradient, expected, atol=1e-6)


@pytest.mark.parametrize("kind", LIKELIHOODS)
def test_row_gradients(kind):
    problem, theta = problem_of(kind)
    likelihood, basis, block = (
        problem.likelihood,
        problem.objective.basis,
        problem.training.sample(999),
    )

    def row_losses(t):
        return -np.log(likelihood.proba(basis @ t, block)[block.labels, np.arange(len(block))])

    gradients = likelihood.row_gradients(basis @ theta, block) @ basis
    assert_allclose(gradients, central_differences(row_losses, theta).T, atol=1e-7)
