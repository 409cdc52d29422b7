import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("script", "trials"), [("fuzz_model_files.py", 1_500), ("fuzz_tables.py", 200)]
)
def test_a_short_run_finds_nothing(script, trials):
    """In a process of its own, so that a crash in a kernel fails this test and not the run."""
    command = [sys.executable, Path(__file__).parents[1] / script, "--trials", str(trials)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
