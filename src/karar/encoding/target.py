"""The classes, and which of them is the event."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from karar.columns.codebook import Entry
from karar.columns.conventions import unknown_classes
from karar.columns.labels import bare_key, label_text
from karar.columns.matching import Matcher
from karar.frames.adapters import Factor
from karar.messages import KararError, say
from karar.messages.wording import number
from karar.numerics.arrays import Floats, Ints
from karar.numerics.codes import translate

Label = bool | int | float | str
EventReason = Literal["given", "declared", "convention", "order", "rarer"]


class Target(Struct, frozen=True, dict=True):
    """Classes are sorted, and everything else refers to them by position."""

    name: str | None
    classes: list[Label]
    weights: list[float]  # of each class in the training rows
    order: list[int] | None  # if the labels' type declares one
    event: int | None  # among more than two classes, only if it was given
    event_reason: EventReason | None
    chosen_reference: int | None = None
    usual_reference: int | None = None  # the codebook's, or the class that stands for absence

    def __post_init__(self) -> None:
        positions = list(range(len(self.classes)))
        sound = (
            len(set(self.classes)) == len(self.classes) == len(self.weights) > 0
            and len({type(label) for label in self.classes}) == 1
            and sorted(positions if self.order is None else self.order) == positions
            and {self.chosen_reference, self.usual_reference} <= {*positions, None}
            and (self.event in positions or (self.event is None and len(positions) != 2))
        )
        if not sound:
            raise ValueError("the classes are inconsistent")

    @property
    def names(self) -> list[str]:
        return [str(c) if isinstance(c, bool) else label_text(c) for c in self.classes]

    @property
    def event_label(self) -> Label | None:
        return None if self.event is None else self.classes[self.event]

    @property
    def reference(self) -> int:
        """The class that a multinomial fit compares the others with."""
        for position in (self.chosen_reference, self.usual_reference):
            if position is not None:
                return position
        return self.order[0] if self.order else int(np.argmax(self.weights))

    @property
    def rarest(self) -> int:
        return int(np.argmin(self.weights))

    def position(self, label: object) -> int:
        """Of a class, given in any spelling or type."""
        found = self._find(label.item() if isinstance(label, np.generic) else label)
        if found is None and self._may_be_encoded(label):
            raise KararError(
                "{label!r} is not one of the classes, which are {classes!r}. If scikit-learn has "
                "numbered the labels, pass y == {label!r} as the target, and name no event.",
                label=str(label),
                classes=self.names,
            )
        if found is None:
            raise KararError(
                "{label!r} is not one of the classes, which are {classes!r}.",
                label=str(label),
                classes=self.names,
            )
        return found

    def _may_be_encoded(self, label: object) -> bool:
        """scikit-learn's ensembles and `cross_val_predict` hand their models an array of codes."""
        return self.name is None and isinstance(label, str) and self.classes == [0, 1]

    def encode(self, labels: Factor) -> Ints:
        """Positions in `classes`. A missing or unknown label is one past the last."""
        none = len(self.classes)
        lookup = [self._find(value) for value in labels.values]
        positions = np.empty((len(labels), 1), np.uint16)
        translate(labels.codes, [none if k is None else k for k in [*lookup, None]], positions, 0)
        return positions[:, 0].astype(np.int32)

    def encode_known(self, labels: Factor, weights: Floats | None, entry: Entry) -> Ints:
        """Like `encode`, but a label that is neither a class nor a missing label is an error."""
        seen = list(labels.totals(weights))
        for label, is_missing in zip(seen, self.are_missing(seen, entry), strict=True):
            if not is_missing:
                self.position(label)
        return self.encode(labels)

    def are_missing(self, labels: Sequence[Any], entry: Entry) -> list[bool]:
        """Whether each label is no class, and says that the class is not known."""
        others = [label_text(label) for label in labels if self._find(label) is None]
        missing = Matcher([*entry.no_class, *unknown_classes([*others, *self.names])])
        return [self._find(k) is None and missing.position(k) is not None for k in labels]

    def shares_statement(self) -> str:
        """Each class, with its share of the training rows."""
        shares = np.array(self.weights) / sum(self.weights)
        order = self.order or range(len(shares))
        classes = [f"{self.names[k]} ({number(shares[k], '.1%')})" for k in order]
        return say("{classes}", classes=classes)

    def event_statement(self) -> str:
        """The event, and how it was chosen."""
        assert self.event is not None
        event = self.names[self.event]
        if self.event_reason == "rarer":
            return say("{event!r} (the rarer class; choose another with `event=`)", event=event)
        if self.event_reason == "convention":
            return say("{event!r} (by convention; choose another with `event=`)", event=event)
        if self.event_reason == "declared":
            return say(
                "{event!r} (as the file codes it; choose another with `event=`)", event=event
            )
        if self.event_reason == "order":
            return say("{event!r} (the higher level; choose another with `event=`)", event=event)
        return say("{event!r}", event=event)

    def _find(self, label: object) -> int | None:
        found = self._matcher.position(label)
        if found is None and isinstance(label, str):
            return self._by_bare_key.get(bare_key(label))
        return found

    @cached_property
    def _by_bare_key(self) -> dict[str, int]:
        return {bare_key(name): position for position, name in enumerate(self.names)}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.classes)
