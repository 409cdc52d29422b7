"""Every model works where scikit-learn's do."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from models import MODELS, fitted, table_for
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

import karar
from karar.numerics.simd import LANES
from karar.numerics.threads import serial_blas

ESTIMATORS = [
    karar.Logistic(),
    karar.Ordinal(),
    karar.NaiveBayes(),
    karar.LDA(),
    karar.QDA(),
    karar.SemiSupervised(karar.NaiveBayes()),
    karar.Mixture(),
    karar.KNN(),
    karar.Scorecard(),
    karar.Additive(),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: estimator.kind)
def test_scikit_learns_checks(estimator):
    # Seeded starts draw rows, so repeating a row is not the same as weighting it, as in KMeans.
    excused = {
        f"check_sample_weight_equivalence_on_{form}_data": "starts" for form in ("dense", "sparse")
    }
    check_estimator(
        estimator, expected_failed_checks=excused if estimator.kind == "mixture" else None
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_pipeline_in_a_parallel_grid_search(name):
    X, y = table_for(name)
    pipeline = Pipeline([("same", FunctionTransformer()), ("model", MODELS[name][0]())])
    grid = {"model__n_components": [1, 2]}
    if name != "mixture":  # the first loses, and fails if a setting does not reach the model
        grid = {"model__codebook": [{"x": {"kind": "unused"}}, None]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X.to_pandas(), y)
    assert_allclose(
        search.predict_proba(X.to_pandas()), fitted(name, X, y).predict_proba(X), atol=1e-9
    )
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def fit_and_score(name, X, y):
    return fitted(name, X, y).predict_proba(X)


@pytest.fixture(scope="module")
def long_cases():
    """Long enough to be cut into blocks, so that the pool of threads is in use."""
    cases = [(name, *table_for(name, rows=8_200)) for name in MODELS]
    return cases, [fit_and_score(*case) for case in cases]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork(long_cases):
    cases, expected = long_cases
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(
        target=lambda: results.put([fit_and_score(*case) for case in cases]), daemon=True
    )
    child.start()
    assert_array_equal(np.hstack(results.get(timeout=90)), np.hstack(expected))
    child.join()


def test_from_several_threads_at_once(long_cases):
    cases, expected = long_cases
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda case: fit_and_score(*case), cases))
    assert_array_equal(np.hstack(results), np.hstack(expected))


def test_any_thread_limits_blas_and_the_last_one_out_restores_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        before, first = threads(), serial_blas()
        other.submit(first.__enter__).result()
        with serial_blas():
            other.submit(first.__exit__, None, None, None).result()
            assert threads() <= {1}
        assert threads() == before


def test_from_an_install_with_nowhere_to_write(tmp_path):
    """A file in the place of each cache folder stops even root from writing there."""
    package = tmp_path / "karar"
    shutil.copytree(
        Path(karar.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    code = f"""
import importlib, pkgutil, karar
assert karar.__file__.startswith({str(tmp_path)!r})
for module in pkgutil.walk_packages([karar.__path__[0] + "/models"], "karar.models."):
    importlib.import_module(module.name)
print(karar.NaiveBayes().fit([[0.0], [2], [4], [6]], [0, 0, 1, 1]).predict_proba([[3.0]]).round(9))
"""
    places = {
        name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    }
    environment = os.environ | places | {"PYTHONPATH": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "[[0.5 0.5]]\n", result.stderr


def test_registers_of_the_width_that_this_processor_lacks(tmp_path):
    """LLVM maps any lanes onto any processor, so only karar is told of AVX-512."""
    code = """
import sys
from numba.core.codegen import JITCPUCodegen
real = JITCPUCodegen.magic_tuple
JITCPUCodegen.magic_tuple = lambda self: (*real(self)[:2], sys.argv[1])
import karar
from karar.numerics.simd import LANES
from sklearn.datasets import load_breast_cancer
X, y = load_breast_cancer(return_X_y=True)
models = karar.Logistic(), karar.NaiveBayes(), karar.QDA()
print([LANES, *(m.fit(X[:, :17], y).predict_proba(X[:, :17])[:, 1].tolist() for m in models)])
"""
    command = [sys.executable, "-c", code, "+avx512f" if LANES == 4 else ""]
    other_processor = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output(command, env=os.environ | other_processor)
    lanes, *found = json.loads(printed)
    X, y = load_breast_cancer(return_X_y=True)
    models = karar.Logistic(), karar.NaiveBayes(), karar.QDA()
    assert {lanes, LANES} == {4, 8}
    expected = [model.fit(X[:, :17], y).predict_proba(X[:, :17])[:, 1] for model in models]
    assert_allclose(found, expected, atol=1e-9)
