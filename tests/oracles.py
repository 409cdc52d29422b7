"""Plain NumPy versions of the textbook formulas, and R's stored figures."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, softmax

TESTS = Path(__file__).parent


def r_case(name):
    """R's figures for a model, and its table with the levels in R's order."""
    case = json.loads((TESTS / "reference" / "cases" / f"{name}.json").read_text("utf-8"))
    file = Path(case["data"]).name
    folder = TESTS / "reference" if file == "german_scores.csv" else TESTS.parent / "examples"
    levels = {**case["categorical"], case["target"]: case["classes"]}
    table = pl.read_csv(folder / file, infer_schema_length=None)
    return case, table.cast({column: pl.Enum(values) for column, values in levels.items()})


def binary_table(seed, rows=400, columns=2):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, (random.random(rows) < expit(X @ np.resize([1.2, -0.8], columns) - 0.3)).astype(int)


def with_constant(X):
    return np.column_stack([np.ones(len(X)), X])


def logit_information(A, P):
    """Of a multinomial logit whose first class is the reference."""
    S, m = P[:, 1:], P.shape[1] - 1
    blocks = [[A.T * (S[:, a] * ((a == b) - S[:, b])) @ A for b in range(m)] for a in range(m)]
    return np.block(blocks)


def firth_objective(B, A, y):
    """The log-likelihood plus ½ log det(information), for flattened coefficients B."""
    P = softmax(np.column_stack([np.zeros(len(y)), A @ B.reshape(-1, A.shape[1]).T]), axis=1)
    return np.log(P[np.arange(len(y)), y]).sum() + np.linalg.slogdet(logit_information(A, P))[1] / 2


def central_differences(function, x, h=1e-5):
    steps = h * np.eye(len(x))
    return np.array([(function(x + step) - function(x - step)) / (2 * h) for step in steps])


def by_term(model, column="coef"):
    frame = model.coefficients()
    return dict(zip(frame["term"], frame[column], strict=True))


def note_of(model, kind):
    [found] = [note for note in model.notes_ if type(note).__name__ == kind]
    return found


def note_kinds(model):
    return [type(note).__name__ for note in model.notes_]
