import polars as pl
import pytest
from sklearn.datasets import load_iris


@pytest.fixture(scope="session")
def iris():
    return load_iris(return_X_y=True)


@pytest.fixture(scope="session")
def complete_penguins(penguins) -> pl.DataFrame:
    return penguins.drop_nulls()
