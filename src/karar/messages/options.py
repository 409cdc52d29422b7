"""Errors about settings, and the checks that raise them."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from karar.messages import KararError, phrase
from karar.messages.wording import argument, option, say


class BadChoice(KararError):
    option: str
    value: str
    choices: list[str]
    text = phrase("{option} cannot be {value!r}. The choices are {choices!r}.")


class OutOfRange(KararError):
    option: str
    value: str
    low: float
    high: float
    text = phrase("{option} must be a number from {low} to {high}, not {value!r}.")


class DoesNotApply(KararError):
    option: str
    setting: str
    text = phrase("{option} does not apply with {setting}. Leave one of them out.")


class NeedsOption(KararError):
    option: str
    needed: str
    text = phrase("{option} applies only with {needed}.")


class BadOptionValue(KararError):
    name: str
    value: str
    example: str

    def worded(self) -> str:
        return say(
            "{option} cannot be {value!r}. Write it like this: {usage}",
            option=option(self.name),
            value=self.value,
            usage=option(self.name, self.example),
        )


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise BadChoice(
            option=argument(option), value=str(value), choices=[str(c) for c in choices]
        )


def check_range(option: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise OutOfRange(option=argument(option), value=str(value), low=low, high=high)


def check_positive(option: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise KararError(
            "{option} must be a number above 0, not {value!r}.",
            option=argument(option),
            value=str(value),
        )


def check_count(option: str, value: object, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise KararError(
            "{option} must be a whole number from {low} to {high}, not {value!r}.",
            option=argument(option),
            value=str(value),
            low=low,
            high=high,
        )
