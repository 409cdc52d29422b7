from typing import Any

from karar.learners import storage
from karar.tables.atomic import PathLike


def load(path: PathLike) -> Any:
    """Open a model from `save` or the command line. The file is checked, and runs no code."""
    return storage.load(path, "estimators")
