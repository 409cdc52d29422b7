"""A switch for fits that are made only to predict, such as those inside cross-validation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_wanted = ContextVar("inference_wanted", default=True)


def inference_wanted() -> bool:
    return _wanted.get()


@contextmanager
def predictions_only() -> Iterator[None]:
    """Skip what only a reader needs, such as profile intervals. Predictions stay the same."""
    token = _wanted.set(False)
    try:
        yield
    finally:
        _wanted.reset(token)
