from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import structs

from karar.columns.matching import Matcher
from karar.learners.regression.linear import TABLES, LinearClassifier
from karar.learners.settings import OrdinalSettings
from karar.learners.traits import MAX_UNPENALISED_PARAMETERS, Task, Traits
from karar.messages import KararError, note, say
from karar.messages.logistic import BadOrder, OrderAssumed, OrderRecoded
from karar.messages.options import DoesNotApply
from karar.models.contrast import ChiSquared
from karar.models.logistic.model import OrdinalRegression
from karar.numerics.arrays import Floats
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe, Training


@dataclass(eq=False, repr=False)
class Ordinal(OrdinalSettings, LinearClassifier[OrdinalRegression]):
    """Proportional-odds regression: logit P(y ≤ j) = threshold_j − x · β.

    A positive coefficient favours later classes. `order` lists the classes from lowest to highest;
    it may be left out if the labels are numbers or of an ordered type. It also has the parameters
    of `Logistic`.

    Parameters
    ----------
    """

    kind = "ordinal"
    traits = Traits(calibrated=True, ordered=True, plots=("odds_ratios", "history"), tables=TABLES)
    model_type = OrdinalRegression

    @classmethod
    def default_candidates(cls, task: Task) -> dict[str, bool]:
        if task.features and task.order is not None:
            return {cls.kind: True}
        declared = task.features and task.scores > 1 and task.training.classes.order is not None
        return {cls.kind: task.width <= MAX_UNPENALISED_PARAMETERS} if declared else {}

    @classmethod
    def candidate(cls, name: str, task: Task) -> Self:
        return replace(super().candidate(name, task), order=task.order)

    def check_settings(self) -> None:
        super().check_settings()
        if self.settings.penalty == "firth":
            raise DoesNotApply(option="penalty='firth'", setting="Ordinal")

    def _training(self, data: Dataset, recipe: Recipe | None = None) -> Training:
        training = super()._training(data, recipe)
        target, y = training.classes, data.arrays.get(data.target or "")
        if target.chosen_reference is not None:
            raise DoesNotApply(option=f"reference={{{target.name!r}: ...}}", setting="Ordinal")
        order = target.order if self.order is None else self._given_order(training, y)
        if order is None:
            order = list(range(len(target.classes)))
            if all(name.removeprefix("-").isdecimal() for name in target.names):
                order.sort(key=lambda k: int(target.names[k]))
            elif isinstance(target.classes[0], str):
                if not isinstance(y, np.ndarray):
                    raise KararError(
                        "The classes {classes!r} have no order of their own. List them from "
                        "lowest to highest with `order=`.",
                        classes=target.names,
                    )
                note(OrderAssumed(classes=target.names))
        return replace(training, target=structs.replace(target, order=order))

    def _given_order(self, training: Training, y: Any) -> list[int]:
        assert self.order is not None
        target = training.classes
        listed = [v.item() if isinstance(v, np.generic) else v for v in self.order]
        order = _positions(listed, target.classes)
        # scikit-learn's ensembles and cross_val_predict pass each label's place in sorted order.
        # Only when the last place occurs is it certain that they sorted the same classes.
        recoded = isinstance(y, np.ndarray) and y.dtype.kind == "i" and y.max() == len(listed) - 1
        if order is None and recoded and len({isinstance(v, str) for v in listed}) == 1:
            ranked = sorted(listed)
            order = _positions([ranked.index(label) for label in listed], target.classes)
            note(OrderRecoded(classes=[str(label) for label in ranked]))
        if order is None:
            raise BadOrder(classes=target.names)
        return order

    def _order(self, training: Training) -> list[int] | None:
        return training.classes.order

    def title(self) -> str:
        return say("Ordinal logistic regression (proportional odds)")

    def results(self) -> dict[str, Any]:
        return {**super().results(), "proportional_odds_test": self.proportional_odds_test()}

    def proportional_odds_test(self) -> ChiSquared | None:
        """The score test that all thresholds share their slopes. A small p-value rejects that.

        None with two classes, a penalty, separation, sampling weights or robust standard errors,
        and if a class has fewer than three cases for each slope.
        """
        return self.fitted.model.proportional_odds

    @property
    def order_(self) -> list[Any]:
        """The classes from lowest to highest. `classes_` is sorted, as in scikit-learn."""
        return [self.target.classes[k] for k in self.fitted.model.order]

    @property
    def term_coef_(self) -> Floats:
        """The slopes of `terms_`, as one row."""
        return self._coefficient_row(None, self.terms_)[None]

    @property
    def thresholds_(self) -> Floats:
        return self.fitted.model.coefficients.coef[1 - len(self.target.classes) :]


def _positions(listed: list[Any], classes: list[Any]) -> list[int] | None:
    """None unless each class is listed once. One that no row has, as in a fold, is passed over."""
    matcher = Matcher(classes)
    found = [position for position in map(matcher.position, listed) if position is not None]
    return found if sorted(found) == list(range(len(classes))) else None
