"""Which models are compared."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from karar.columns.matching import Matcher
from karar.estimators.classes import model_class
from karar.evaluation.resampling.policy import policy_for
from karar.evaluation.resampling.procedures import BASE_RATE, BaseRate, Native, Procedure
from karar.learners.classifier import Classifier
from karar.learners.learner import Learner
from karar.learners.registry import CLASSIFIERS
from karar.learners.traits import Task
from karar.messages import KararError, announce, note, say
from karar.messages.evaluation import SlowCandidates
from karar.messages.logistic import BadOrder
from karar.messages.options import NeedsOption, check_choice
from karar.records.policy import Policy


def listed(models: Any) -> list[tuple[str | None, Any]]:
    """The user's models, each with the name that they gave it, if any."""
    if models is None:
        return []
    if isinstance(models, Mapping):
        models = list(models.items())
    elif isinstance(models, str) or hasattr(models, "fit"):
        models = [models]
    pairs = [item if isinstance(item, tuple) else (None, item) for item in models]
    for _, model in pairs:
        if isinstance(model, str):
            check_choice("models", model, [*_classes(), BASE_RATE])
        elif isinstance(model, Classifier):
            model.check_settings()
        elif isinstance(model, type | Learner) or not hasattr(model, "fit"):
            raise KararError(
                "{value!r} is not a classifier. Give a model's name, such as 'logistic', or an "
                "instance, such as karar.Logistic().",
                value=str(model),
            )
    if all(model == BASE_RATE for _, model in pairs):
        raise KararError("Name at least one model besides the base rate.")
    return pairs


def procedures(
    task: Task, given: Sequence[tuple[str | None, Any]], X: Any, policy: Policy
) -> list[Procedure]:
    """The given models or else the default ones, under names that differ."""
    given = given or [(None, name) for name in _defaults(task)]
    if task.order is not None:
        _check_order(task, [model for _, model in given])
    found: dict[str, Procedure] = {}
    for label, model in given:
        wanted = name = str(label or _name_of(model))
        while name in found:
            name = f"{wanted} {1 + sum(taken.startswith(wanted) for taken in found)}"
        if model == BASE_RATE:
            found[name] = base_rate(policy, name)
            continue
        model = _classes()[model].candidate(model, task) if isinstance(model, str) else model
        own = (name, model, policy_for(model, policy))
        if isinstance(model, Classifier):
            found[name] = Native(*own)
            announce(model.resampling_notes())
        else:
            from karar.evaluation.resampling.foreign import Foreign

            found[name] = Foreign(*own, X)
    return list(found.values())


def base_rate(policy: Policy, name: str = BASE_RATE) -> BaseRate:
    """It is calibrated as it is, and has no ranking in which to meet a bad rate."""
    return BaseRate(name, None, structs.replace(policy, calibrate=False, max_bad_rate=None))


def _classes() -> dict[str, Any]:
    """By each name that a candidate can have."""
    return {
        name: model
        for model in map(model_class, CLASSIFIERS)
        for name in (model.kind, *model.variants)
    }


def _defaults(task: Task) -> list[str]:
    quick: dict[str, bool] = {}
    for model in map(model_class, CLASSIFIERS):
        quick |= model.default_candidates(task)
    if slow := [name for name, is_quick in quick.items() if not is_quick]:
        note(SlowCandidates(models=slow))
    return [*(name for name in quick if name not in slow), BASE_RATE]


def _check_order(task: Task, models: Sequence[Any]) -> None:
    """Refuse a bad order here, or it would only show as one more model that failed."""
    if not any(name in models for name, model in _classes().items() if model.traits.ordered):
        raise NeedsOption(option="order", needed=say("the model 'ordinal'"))
    target = task.training.classes
    if not {*map(Matcher(target.classes).position, task.order or ())} >= {*range(task.scores + 1)}:
        raise BadOrder(classes=target.names)


def _name_of(model: Any) -> str:
    if isinstance(model, str):
        return model
    if isinstance(model, Classifier):
        return model.kind
    return _name_of(model[-1]) if hasattr(model, "steps") else type(model).__name__
