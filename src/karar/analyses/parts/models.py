"""Which model to fit, and with which terms."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from karar.analyses.options import Options
from karar.estimators.classes import model_class
from karar.learners.registry import CLASSIFIERS
from karar.learners.settings import OF_CLASSIFIERS
from karar.messages.options import BadOptionValue, DoesNotApply, NeedsOption, check_choice
from karar.messages.wording import option
from karar.options.fields import Topic, parameter, parameters_of

if TYPE_CHECKING:
    from karar.encoding.terms import AnyTerm


class TermOptions(Options):
    poly: Sequence[str] = parameter(
        "Powers and products, as x1,x2:3 (degree 2).", "COLS[:N]", Topic.TERMS, default=()
    )
    interaction: Sequence[str] = parameter(
        "Add the interaction of two columns.", "A,B", Topic.TERMS, default=()
    )
    spline: Sequence[str] = parameter(
        "A natural cubic spline (4 knots).", "COLS[:N]", Topic.TERMS, default=()
    )
    rbf: Sequence[str] = parameter(
        "Radial terms (30 centres).", "COLS[:N]", Topic.TERMS, default=()
    )
    random_intercept: Sequence[str] = parameter(
        "A random intercept for a column's levels.", "COL", Topic.TERMS, default=()
    )

    def terms(self, columns: Sequence[str], text: Sequence[str]) -> "list[AnyTerm]":
        from karar.encoding import terms
        from karar.files.declared import find_columns

        made: list[AnyTerm] = [terms.text(*text)] if text else []
        for kind, size in (("poly", "degree"), ("spline", "knots"), ("rbf", "centers")):
            for value in getattr(self, kind):
                names, colon, count = value.rpartition(":")
                sized = colon and count.isdecimal() and value not in columns
                found = find_columns([names if sized else value], columns)
                made.append(getattr(terms, kind)(*found, **{size: int(count)} if sized else {}))
        for value in self.interaction:
            if len(pair := find_columns([value], columns)) != 2:
                raise BadOptionValue(name="interaction", value=value, example="age,smoker")
            made.append(terms.interaction(*pair))
        for value in self.random_intercept:
            made.append(terms.random_intercept(*find_columns([value], columns)))
        return made


class ModelChoice(Options):
    """Its own fields choose or wrap a learner. The learner's are in `settings`."""

    learner_settings = OF_CLASSIFIERS

    model: str = parameter("The model: {models}.", "NAME", default="logistic")
    semi_supervised: bool = parameter(
        "Learn from unlabelled rows too, by EM.", None, Topic.GENERATIVE, default=False
    )
    solver: Literal["newton", "descent"] = parameter(
        "Newton's method, or gradient descent for teaching.",
        None,
        Topic.DESCENT,
        default="newton",
    )
    rate: float | None = parameter("The learning rate (0.5).", "X", Topic.DESCENT)
    steps: int | None = parameter("How many steps (1000).", "N", Topic.DESCENT)
    standardize: bool | None = parameter("Descend on standardised columns.", None, Topic.DESCENT)

    def check(self) -> None:
        super().check()
        check_choice(option("model"), self.model, list(CLASSIFIERS))

    def learner(self, terms: "Sequence[AnyTerm]") -> Any:
        given = {**self.settings, **self._descent()}
        settings = settings_for(self.model, given)
        if terms:
            settings |= settings_for(self.model, {"terms": list(terms)}, terms[0].kind)
        if not self.semi_supervised:
            return model_class(self.model)(**settings)
        shared = ("event", "threshold", "weight_kind")
        decision = {name: settings.pop(name) for name in shared if name in settings}
        return model_class("semi-supervised")(model_class(self.model)(**settings), **decision)

    def _descent(self) -> dict[str, Any]:
        given = {"rate": self.rate, "steps": self.steps, "standardize": self.standardize}
        given = {name: value for name, value in given.items() if value is not None}
        if self.solver == "descent":
            from karar.models.logistic.solvers.descent import GradientDescent

            return {"solver": GradientDescent(**given)}  # type: ignore[arg-type]
        if given:
            raise NeedsOption(option=option(next(iter(given))), needed=option("solver", "descent"))
        return {}


def settings_for(kind: str, given: Mapping[str, Any], asked_as: str = "") -> dict[str, Any]:
    """Options' values by the learner's own fields. An option that it does not have is an error."""
    learner = model_class(kind)
    declared = {one.field: one.name for one in parameters_of(learner)}
    field_of = {f.name: f.name for f in dataclasses.fields(learner) if f.name not in declared}
    field_of |= {one.name: one.field for one in parameters_of(learner)}
    set_by: dict[str, str] = {}
    for name in given:
        if name not in field_of:
            raise DoesNotApply(option=option(asked_as or name), setting=option("model", kind))
        if (other := set_by.setdefault(field_of[name], name)) != name:
            raise DoesNotApply(option=option(name), setting=option(other))
    return {field: given[name] for field, name in set_by.items()}
