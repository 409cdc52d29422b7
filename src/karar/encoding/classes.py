"""From the labels that a target holds to its classes, and which of them is the event."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.codebook import Entry
from karar.columns.conventions import (
    absent_level,
    conventional_event,
    doubtful_classes,
    rests_on_negation,
    unknown_classes,
)
from karar.columns.labels import bare_key, label_text
from karar.columns.matching import Matcher
from karar.columns.missing_words import is_missing_word
from karar.columns.spellings import usual_spellings
from karar.encoding.code_rule import special_codes
from karar.encoding.tails import Tails
from karar.encoding.target import EventReason, Label, Target
from karar.limits import MAX_CLASSES
from karar.messages import KararError, note
from karar.messages.codebook import (
    EventGuessed,
    EventNotNegated,
    LabelsMerged,
    MistypedLabel,
    NotInOrder,
    PossibleNonAnswers,
)
from karar.messages.encoding import NoUsableRows
from karar.messages.wording import with_decimal_mark

# Whole numbers with this many values, some of them all but unique, are a measurement.
_MANY_VALUES, _ALL_BUT_UNIQUE = 20, 2
# A slip of the keyboard makes few rows, and far fewer than the class that was meant.
_SLIP_ROWS, _SLIP_SHARE = 3, 0.1
_NUMBERING = re.compile(r"[0-9+<>≤≥=-]|\b(?:[ivx]+|[a-z])\b")


def missing_labels(
    name: str | None, weights: Mapping[Any, float], order: Sequence[Any] | None, entry: Entry
) -> list[Any]:
    """The labels that are no class: those declared missing, and such as NA, UNK or −999."""
    declared = Matcher(entry.no_class)
    listed = Matcher([*(() if order else entry.order or ()), *(entry.levels or ())])
    missing = [label for label in weights if declared.position(label) is not None]
    if entry.missing == [] or len(weights) > MAX_CLASSES:
        return missing
    others = [label for label in weights if label not in missing]
    unknown: list[Any] = unknown_classes([k for k in others if isinstance(k, str)], bool(order))
    if name and all(type(label) in (int, float) for label in others):
        tails = Tails.of(np.array(others, float), np.array([weights[k] for k in others], float))
        # A lone digit is a class of its own more often than it is a code.
        unknown = [code for code in special_codes(name, tails).sure if code not in range(-1, 10)]
    unknown = [label for label in others if label in unknown and listed.position(label) is None]
    if order and (
        ranks := [k for k, label in enumerate(order) if label in others and label not in unknown]
    ):
        # "No opinion" in the middle of a scale is its neutral answer.
        inside = [
            label for label in order[ranks[0] : ranks[-1]] if not is_missing_word(label_text(label))
        ]
        unknown = [label for label in unknown if label not in inside]
    return missing + unknown if len(others) - len(unknown) >= 2 else missing


def learn_target(
    name: str | None,
    weights: Mapping[Any, float],
    declared_order: Sequence[Any] | None = None,
    event: object = None,
    at_least: int = 2,
    entry: Entry | None = None,
    predicted: bool = True,
) -> Target:
    """Describe a target from the weight of each of its labels."""
    entry = entry or Entry()
    missing = missing_labels(name, weights, declared_order, entry)
    weights = {label: weight for label, weight in weights.items() if label not in missing}
    if 0 < len(weights) <= 2 * MAX_CLASSES and all(isinstance(label, str) for label in weights):
        if (missing or entry.missing) and all(
            re.fullmatch("0|-?[1-9][0-9]*", label) for label in weights
        ):
            weights = {int(label): weight for label, weight in weights.items()}  # text only for NA
        elif not declared_order:
            weights = _merged(name, weights, entry)
    classes = _sorted_classes(weights, predicted)
    if len(classes) < at_least:
        raise (
            KararError(
                "The target has one class only, {label!r}. A classifier needs rows of at least "
                "two.",
                label=str(classes[0]),
            )
            if classes
            else NoUsableRows()
        )
    by_class: Mapping[Any, float] = weights
    totals, matcher = [by_class[label] for label in classes], Matcher(classes)
    places = map(matcher.position, entry.order or declared_order or ())
    order = list(dict.fromkeys(place for place in places if place is not None))
    if entry.order and len(order) < len(classes):
        lacking = [label_text(label) for k, label in enumerate(classes) if k not in order]
        raise NotInOrder(column=name or "y", levels=lacking)
    if event is None and entry.event is not None:
        chosen, reason = matcher.position(entry.event), "declared"
    else:
        chosen, reason = None, None
    target = Target(name, classes, totals, order or None, *_guessed_event(classes, totals, order))
    if event is not None:
        chosen, reason = target.position(event), "given"
    if chosen is not None:
        target = structs.replace(target, event=chosen, event_reason=reason)
    if question := event_question(target):
        note(question)
    if entry.missing != [] and not (order and declared_order):
        doubtful = doubtful_classes([label for label in classes if isinstance(label, str)])
        if labels := [label for label in doubtful if label not in entry.listed]:
            note(PossibleNonAnswers(column=name, labels=labels))
    if len(classes) > 2:
        usual = entry.reference or (None if order else absent_level(target.names))
        target = structs.replace(target, usual_reference=matcher.position(usual) if usual else None)
    return target


def event_question(target: Target) -> EventGuessed | None:
    """None if the user, the file or the labels' words settle the event."""
    if target.event is None or target.event_reason not in ("rarer", "convention"):
        return None
    event, other = target.names[target.event], target.names[1 - target.event]
    if target.event_reason == "rarer":
        return EventGuessed(event=event, other=other)
    is_odd = target.event != target.rarest and rests_on_negation(event, other)
    return EventNotNegated(event=event, other=other) if is_odd else None


def _merged(name: str | None, weights: Mapping[str, float], entry: Entry) -> dict[str, float]:
    """One class for all spellings, and for copies that differ in punctuation or accents."""
    listed = entry.listed
    usual, merged = usual_spellings(name or "y", weights, listed), Counter[str]()
    for label, weight in weights.items():
        merged[usual[label]] += weight  # type: ignore[assignment]
    # A class keeps a spelling that occurs, so that predictions can be compared with the labels.
    as_typed = {usual[k]: k for k in sorted(weights, key=lambda k: k == usual[k])}
    classes: dict[str, float] = {}
    for label in sorted(merged, key=lambda label: (-merged[label], len(label), label)):
        twin = next((c for c in classes if bare_key(c) == bare_key(label)), None)
        if twin is not None and label not in listed:
            if twin not in listed:
                note(LabelsMerged(label=label, into=twin, column=name))
            classes[twin] += merged[label]
            continue
        for meant in classes if merged[label] <= _SLIP_ROWS and label not in listed else ():
            if merged[label] <= _SLIP_SHARE * merged[meant] and _is_slip(label, meant):
                raise MistypedLabel(column=name, label=label, meant=meant, rows=merged[label])
        classes[label] = merged[label]
    if len(classes) == 1 < len(merged):
        classes = dict(merged)
    return {as_typed[label]: weight for label, weight in classes.items()}


def _is_slip(label: str, meant: str) -> bool:
    """One letter added, lost, changed or swapped. `Stage II` and `Stage III` are no slip."""
    a, b = bare_key(label), bare_key(meant)
    if max(len(a), len(b)) < 4 or _NUMBERING.findall(a) != _NUMBERING.findall(b):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
    return a[:1] == b[:1] and max(len(a), len(b)) - shared <= 1


def _guessed_event(
    classes: list[Label], weights: list[float], order: list[int]
) -> tuple[int | None, EventReason | None]:
    if len(classes) != 2:
        return None, None
    if (event := conventional_event(*map(label_text, classes))) is not None:
        return event, "convention"
    return (order[1], "order") if order else (int(weights[1] <= weights[0]), "rarer")


def _sorted_classes(weights: Mapping[Any, float], predicted: bool) -> list[Label]:
    examples = {isinstance(label, str): label for label in weights}
    if len(examples) > 1 or not all(isinstance(label, Label) for label in weights):
        raise KararError(
            "The target's labels must be all text or all numbers, but they include {labels!r}.",
            labels=[str(label) for label in examples.values()],
        )
    classes = sorted(weights)
    if False in examples:
        fractional = [c for c in classes if isinstance(c, float) and not c.is_integer()]
        scattered = len(classes) > _MANY_VALUES and min(weights.values()) <= _ALL_BUT_UNIQUE
        are_groups = not predicted and len(classes) <= _MANY_VALUES  # such as doses of 0.5 and 1
        if (fractional and not are_groups) or scattered:
            raise KararError(
                "The target looks continuous (it holds values such as {example}), but karar "
                "predicts classes. Cut it into bands, or if its values are classes, write them as "
                "text.",
                example=with_decimal_mark(str((fractional or classes)[-1])),
            )
        if len({type(label) for label in classes}) > 1:
            classes = [float(label) for label in classes]
    if len(classes) > MAX_CLASSES:
        raise KararError(
            "The target has more than {limit} classes, which is the limit. Check that it is the "
            "right column.",
            limit=MAX_CLASSES,
        )
    return classes
