"""Fit one model with a cost, a sensitivity, a prevalence or a calibration."""

from typing import Any

from karar.evaluation.policy import Rule, check_policy, needs_held_out, policy_for
from karar.export.record import Policy
from karar.learners.classifier import Classifier
from karar.messages import recording, say
from karar.messages.options import NeedsOption
from karar.messages.progress import activity


def fit_with_policy(
    model: Classifier[Any], data: tuple[Any, Any, Any], policy: Policy, folding: dict[str, Any]
) -> Classifier[Any]:
    """`data` is X, y and the weights. `folding` holds those of `compare`'s fold options given."""
    policy = policy_for(model, policy)
    if needs_held_out(policy):
        return _fit_after_folds(model, data, policy, **folding)
    for option in folding:
        flag = "--seed" if option == "random_state" else f"--{option.replace('_', '-')}"
        raise NeedsOption(option=flag, needed="--calibrate | --min-sensitivity")
    model.fit(*data)
    check_policy(policy, model.target)
    Rule.learned(policy, model.target, model.threshold, None).impose(model, policy)
    return model


def _fit_after_folds(
    model: Classifier[Any],
    data: tuple[Any, Any, Any],
    policy: Policy,
    groups: Any = None,
    order_by: Any = None,
    **splitting: int,
) -> Classifier[Any]:
    # The folds bring in scikit-learn, which a plain fit must start without.
    from karar.evaluation.contenders import Native
    from karar.evaluation.crossfit import Run, cross_scores
    from karar.evaluation.folds import Splitter
    from karar.evaluation.study import Study

    model.check_settings()
    run = Run(Native(model.kind, model), policy)
    with recording():  # the last fit gives the same notes
        study = Study.of(model, data, [run.contender.recipe], groups, order_by)
    check_policy(policy, study.target)
    with activity(say("Cross-validating")):
        tested = cross_scores(Splitter.of(study, **splitting), [run], study.weights)
    if run.failure:
        raise run.failure
    return run.contender.final(study, run.rule(study.target, tested.held_out(study, run)), policy)
