"""Options that several commands share are declared once, as the fields of a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer


def described(purpose: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=purpose, show_default=False)


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand the command the dataclass."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {}
    spread: list[inspect.Parameter] = []
    for name, parameter in signature.parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            spread += inspect.signature(groups[name]).parameters.values()
        else:
            spread.append(parameter)

    @functools.wraps(command)
    def run(**options: Any) -> None:
        gathered = {
            name: group(**{f.name: options.pop(f.name) for f in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**options, **gathered)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in spread]
    run.__signature__ = signature.replace(parameters=keywords)  # type: ignore[attr-defined]
    return run
