"""Run the tests under Wine on a copy of the bundle, to show that it lacks no module or kernel."""

import shutil
import sys
import tomllib

from build import PYTHON, install_wheels, remove
from wine import BUILD, KERNELS, ROOT, Wine, windows_path

# Wine 8 lacks CopyFile2, and its clock is so fine that Dask waits for ever for two equal readings.
AS_ON_WINDOWS = """import _winapi; del _winapi.CopyFile2
import time; time.time = lambda exact=time.time: round(exact(), 3)
"""

if __name__ == "__main__":
    python, extras = BUILD / "tested", BUILD / "test-packages"
    remove(python)
    shutil.copytree(PYTHON, python)
    (python / "python._pth").unlink()  # Some tests set Python's variables.
    (python / "Lib" / "site-packages").mkdir()
    (python / "Lib" / "site-packages" / "tests.pth").write_text(
        "".join(f"{windows_path(folder)}\n" for folder in (python / "packages", extras))
        + AS_ON_WINDOWS
    )
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    wanted = (
        project["dependency-groups"]["test"] + project["project"]["optional-dependencies"]["dask"]
    )
    install_wheels(extras, *wanted)
    kernels, wine = {*python.rglob("*.nbc")}, Wine("wine-tests")
    options = ("-q", "-n", "auto", "--dist", "worksteal", "--ignore", "tests/app", *sys.argv[1:])
    variables = KERNELS | {"JOBLIB_TEMP_FOLDER": "C:\\joblib"}  # It takes only ASCII names.
    try:
        tests = wine.start(python / "python.exe", "-m", "pytest", *options, cwd=ROOT, **variables)
        for line in tests.stdout:
            print(line, end="", flush=True)
    finally:
        wine.stop()
    if compiled := sorted(file.name for file in {*python.rglob("*.nbc")} - kernels):
        raise SystemExit(f"warm.py misses these kernels: {compiled}")
    sys.exit(tests.wait())
