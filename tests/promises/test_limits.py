"""Past a limit, karar refuses before it has used much memory or processor time."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import karar

CHILD = """
import resource
import numpy as np, polars as pl, karar
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
n = 1_000_000
x, y = np.random.default_rng(0).random((n, 1)), np.arange(n) % 2
names = "id" + pl.int_range(n, eager=True).cast(pl.String)
levels = lambda count: names.gather(np.arange(n) % count).cast(pl.Categorical)
wide = pl.DataFrame({f"c{j}": levels(9_000 + j).head(50_000) for j in range(8)})
cases = {
    "poly": lambda: karar.poly(*(f"x{j}" for j in range(50)), degree=10),
    "labels": lambda: karar.Logistic().fit(x, names),
    "numeric labels": lambda: karar.KNN().fit(x, np.arange(n)),
    "levels": lambda: karar.NaiveBayes().fit(pl.DataFrame({"c": levels(n)}), y),
    "interaction": lambda: karar.Logistic([karar.interaction("c0", "c1")]).fit(wide, y[:50_000]),
    "coefficients": lambda: karar.Logistic().fit(wide, y[:50_000]),
    "classes times terms": lambda: karar.Logistic().fit(levels(97).to_frame(), levels(150)),
    "LDA": lambda: karar.LDA().fit(wide, y[:50_000]),
    "QDA": lambda: karar.QDA().fit(wide, y[:50_000]),
}
for name, case in cases.items():
    try:
        case()
    except karar.KararError as error:
        print(name, error, sep="\t")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_refusals_name_their_cause_within_a_cap():
    result = subprocess.run([sys.executable, "-c", CHILD], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    said = dict(line.split("\t") for line in result.stdout.splitlines())
    expected = {
        "poly": "the limit is 5,000",
        "labels": "more than 200 classes",
        "numeric labels": "continuous",
        "levels": "'c' has more than 10,000",
        "interaction": "the limit is 5,000",
        "coefficients": "5,000",
        "classes times terms": "14,453 coefficients",
        "LDA": "limit",
        "QDA": "limit",
    }
    assert {name: cause in said.get(name, "") for name, cause in expected.items()} == dict.fromkeys(
        expected, True
    )


def test_the_most_levels_and_classes_are_accepted():
    table = pl.DataFrame(
        {"c": pl.Series(np.arange(20_000) % 10_000).cast(pl.String).cast(pl.Categorical)}
    )
    y = np.arange(20_000) % 200
    assert karar.NaiveBayes().fit(table, y).score(table, y) == 1
