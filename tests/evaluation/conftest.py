import numpy as np
import polars as pl
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def loans():
    """Makes a table whose true log-odds are known, with gaps and a rare level."""

    def make(rows=600, seed=0, intercept=-1.0):
        random = np.random.default_rng(seed)
        x, z = random.normal(size=(2, rows))
        job = random.choice(["clerk", "farmer", "nurse", "pilot"], rows, p=[0.5, 0.3, 0.17, 0.03])
        risk = expit(intercept + 1.2 * x + 0.7 * (job == "farmer"))
        return pl.DataFrame(
            {
                "x": x,
                "z": pl.Series(np.where(random.random(rows) < 0.1, np.nan, z)).fill_nan(None),
                "job": job,
                "risk": np.where(random.random(rows) < risk, "bad", "good"),
            }
        )

    return make
