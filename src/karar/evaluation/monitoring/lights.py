"""Traffic lights for monitoring. A change that chance explains never lights one."""

import math
from typing import Literal

import numpy as np

from karar.evaluation.metrics.multiplicity import holm
from karar.messages import say
from karar.messages.document import shaded
from karar.records.stability import CHANCE, MAJOR, MODERATE

Light = Literal["green", "amber", "red"] | None  # None where nothing can be told

# Each pair is the limit of amber, and that of red.
P_VALUES = (0.05, 0.01)
GINI_FALLS = (0.1, 0.2)
CONCENTRATION_RISES = (0.2, 0.5)

_OF_DRIFT: dict[str, Light] = {"stable": "green", "moderate": "amber", "major": "red"}
_SHADES = {"green": "#d5ecd9", "amber": "#ffe29a", "red": "#f4b0ab"}
_RISING: list[Light] = ["green", "amber", "red"]


def of_drift(verdict: str) -> Light:
    return _OF_DRIFT.get(verdict)


def of_test(p_value: float | None) -> Light:
    if p_value is None or math.isnan(p_value):
        return None
    return _RISING[sum(p_value < limit for limit in P_VALUES)]


def of_least(p_values: list[float]) -> Light:
    """Unadjusted, the worst of seven sound grades would be amber in three periods of ten."""
    return worst([*map(of_test, holm(np.array(p_values)))])


def of_gini(gini: float, high: float, developed: float | None) -> Light:
    """`high` is the upper end of its interval."""
    if not developed or developed < 0 or math.isnan(gini):
        return None
    return _of_change(1 - gini / developed, GINI_FALLS, is_clear=high < developed)


def of_concentration(index: float, developed: float, p_value: float) -> Light:
    return _of_change(index / developed - 1, CONCENTRATION_RISES, is_clear=p_value <= CHANCE)


def _of_change(change: float, limits: tuple[float, float], is_clear: bool) -> Light:
    light = _RISING[sum(change >= limit for limit in limits)]
    return light if is_clear or light == "green" else None


def warns(light: Light) -> bool:
    return light not in (None, "green")


def worst(lights: list[Light]) -> Light:
    return max(filter(None, lights), key=_RISING.index, default=None)


def lit(text: str, light: Light) -> str:
    return shaded(text, _SHADES[light]) if light else text


def word(light: Light) -> str:
    words = {"green": say("green"), "amber": say("amber"), "red": say("red")}
    return lit(words[light], light) if light else "–"


def limits(has_outcomes: bool) -> list[str]:
    before = say(
        "Amber and red are a PSI from {moderate} and {major}, and a concentration {rises:.0%} "
        "above that of development.",
        moderate=MODERATE,
        major=MAJOR,
        rises=CONCENTRATION_RISES,
    )
    after = say(
        "They are a Gini {falls:.0%} below that of development, and p under {amber} and {red} in "
        "the one-sided test that a predicted risk is too low.",
        falls=GINI_FALLS,
        amber=P_VALUES[0],
        red=P_VALUES[1],
    )
    return [
        before,
        *[after] * has_outcomes,
        say("A dash: no figure, or a worse one that chance could explain."),
    ]
