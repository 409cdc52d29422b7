import json

import numpy as np
import pytest
from oracles import TESTS


@pytest.fixture(scope="session")
def from_r():
    return json.loads((TESTS / "reference" / "paper_tables.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def loans(german):
    """With the columns that paper_tables.R adds."""
    row = np.arange(1, len(german) + 1)
    return german.with_columns(
        grade=np.searchsorted([13, 25], german["duration_months"], side="right"),
        weight=np.where(german["risk"] == "bad", 1, 10) * (1 + row % 3 / 2),
        untied=german["amount"] + row / 2000,
    )


@pytest.fixture(scope="session")
def clinical():
    return json.loads((TESTS / "reference" / "clinical.json").read_text("utf-8"))
