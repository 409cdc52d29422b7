"""Fit one model with a cost, a sensitivity, a prevalence or a calibration."""

from typing import Any

from karar.evaluation.metrics.rates import check_policy
from karar.evaluation.resampling.policy import Rule
from karar.learners.classifier import Classifier
from karar.messages import recording, say
from karar.messages.progress import activity
from karar.records.policy import Policy


def fit_with_policy(
    model: Classifier[Any], data: tuple[Any, Any, Any], policy: Policy
) -> Classifier[Any]:
    """For a policy that needs no held-out scores. `data` is X, y and the weights."""
    rows = model.training_data(*data)
    model.fit(rows, data[1])
    check_policy(policy, model.target)
    return model.decide_by(policy, *Rule.learned(policy, model.target, model, None), rows)


def fit_after_folds(
    model: Classifier[Any],
    data: tuple[Any, Any, Any],
    policy: Policy,
    groups: Any = None,
    order_by: Any = None,
    **splitting: int,
) -> Classifier[Any]:
    # The folds bring in scikit-learn, which a plain fit must start without.
    from karar.evaluation.resampling.folds import Splitter
    from karar.evaluation.resampling.loop import held_out_scores
    from karar.evaluation.resampling.procedures import Native
    from karar.evaluation.resampling.table import ResampledTable

    model.check_settings()
    meaning = {name: getattr(model, name) for name in ("event", "codebook", "weight_kind")}
    with recording():  # the last fit gives the same notes
        study = ResampledTable.of(data, [model.full_recipe()], groups, order_by, **meaning)
    check_policy(policy, study.target)
    procedure = Native(model.kind, model, policy)
    with activity(say("Cross-validating")):
        held_out = held_out_scores(Splitter.of(study, **splitting), procedure, study.weights)
    return procedure.final(study, procedure.rule(study.target, held_out))
