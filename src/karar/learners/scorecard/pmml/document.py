"""The document around a card's characteristics: its fields, and the outputs of `decide`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from karar.explanations.reasons import Reasons
from karar.learners.scorecard.pmml.characteristics import Column
from karar.learners.scorecard.pmml.elements import Value, apply, constant, element, field
from karar.learners.scorecard.pmml.formulas import FormulaFields
from karar.records.record import Record
from karar.version import __version__

NAMESPACE = "http://www.dmg.org/PMML-4_4"

Namer = Callable[[str], str]


def pmml_text(reasons: Reasons, threshold: float) -> str:
    """Characteristics are in the order of their names, as ties among reasons are."""
    record, lines = reasons.explainer.record, reasons.explainer.lines

    def free(name: str) -> str:
        """Inputs and outputs share one set of names, and a loan book may have a `grade`."""
        return free(f"karar_{name}") if name in record.blueprint.raw_columns else name

    by_category = {line.categories[0]: Column(reasons, line, free) for line in lines}
    columns = [by_category[found.category] for found in record.model.characteristics]
    columns = [column for column in columns if column.counts] or columns[:1]
    formulas = FormulaFields(
        record.blueprint.derivation, [c.name for c in columns], record.notes, free
    )
    own = (made for column in columns for made in column.derived_fields())
    derived = _distinct([*formulas.derived_fields(), *own])
    derived += _ruled_names(columns, free) if record.blueprint.unseen else []
    target = free("total_points")
    fields = _distinct([*(c.data_field() for c in columns if not c.step), *formulas.data_fields()])
    mining = [element("MiningField", name=found.get("name")) for found in fields]
    fields.append(element("DataField", name=target, optype="continuous", dataType="double"))
    mining.append(element("MiningField", name=target, usageType="target"))
    ordered = sorted(columns, key=lambda column: column.name)
    model = element(
        "Scorecard",
        element("MiningSchema", *mining),
        element("Output", *_outputs(reasons, columns, threshold, free)),
        *[element("LocalTransformations", *derived)] * bool(derived),
        element(
            "Characteristics", *(column.characteristic(k) for k, column in enumerate(ordered, 1))
        ),
        modelName=reasons.explainer.target.name or "scorecard",
        functionName="regression",
        initialScore=record.model.base_points,
        useReasonCodes=True,
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="max" if reasons.against == "best" else "mean",
    )
    document = element(
        "PMML",
        element(
            "Header",
            element("Application", name="karar", version=__version__),
            description=_description(record),
        ),
        element("DataDictionary", *fields, numberOfFields=len(fields)),
        model,
        xmlns=NAMESPACE,
        version="4.4",
    )
    ElementTree.indent(document)
    text = ElementTree.tostring(document, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _distinct(fields: Iterable[Element]) -> list[Element]:
    """The tick boxes of one list share its fields."""
    return list({found.get("name"): found for found in fields}.values())


def _description(record: Record[Any]) -> str:
    assert record.target is not None
    scale, book = record.model.scale, record.blueprint.raw_codebook
    units = ((name, book[name].unit) for name in record.blueprint.raw_columns)
    return " ".join(
        [
            f"A score of {scale.points:g} means odds of {scale.odds:g} to 1 against "
            f"'{record.target.event_label}', and every {scale.pdo:g} points double them.",
            *(f"'{name}' is in {_UNITS.get(unit, unit)}." for name, unit in units if unit),
        ]
    )


_UNITS = {"fraction": "fractions (10% is 0.1)", "date": "days since 1970"}


def _outputs(
    reasons: Reasons, columns: list[Column], threshold: float, free: Namer
) -> Iterator[Element]:
    """Each may read those before it."""
    record, target = reasons.explainer.record, reasons.explainer.target
    card, rule, score = record.model, record.blueprint.unseen, free("score")
    assert target.event is not None

    def output(name: str, kind: str, *value: Element, **attributes: Value) -> Element:
        optype = "continuous" if kind == "double" else "categorical"
        attributes = attributes or {"feature": "transformedValue"}
        return element(
            "OutputField", *value, name=free(name), optype=optype, dataType=kind, **attributes
        )

    yield output("score", "double", feature="predictedValue")
    for k, name in enumerate(target.names):
        factor = card.scale.factor if k == target.event else -card.scale.factor
        against = apply("/", apply("-", field(score), card.scale.even_score), factor)
        if (floored := card.scale.floored_from) is not None:
            at_floor = card.scale.floor_log_odds * (-1 if k == target.event else 1)
            against = apply(
                "if", apply("greaterOrEqual", field(score), float(floored)), at_floor, against
            )
        yield output(f"p_{name}", "double", apply("/", 1.0, apply("+", 1.0, apply("exp", against))))
    if card.grades:
        grade = constant(card.grades.names[-1])
        for name, least in reversed(
            [*zip(card.grades.names, card.grades.min_scores, strict=False)]
        ):
            grade = apply("if", apply("greaterOrEqual", field(score), float(least)), name, grade)
        yield output("grade", "string", grade)

    is_event = (
        apply("lessOrEqual", field(score), float(card.cut_off(threshold)))
        if 0 < threshold < 1
        else threshold == 0
    )
    prediction = apply("if", is_event, target.names[target.event], target.names[1 - target.event])
    if rule is not None:
        yield output("unseen", "string", field(free(f"unseen_{len(columns)}")))
    if rule == "refer":
        yield output("refer", "boolean", apply("isNotMissing", field(free("unseen"))))
        prediction = apply("if", apply("isMissing", field(free("unseen"))), prediction)
    yield output("prediction", "string", prediction)
    for rank in range(1, reasons.count + 1):
        yield output(f"reason_code_{rank}", "string", feature="reasonCode", rank=rank)


def _ruled_names(columns: list[Column], free: Namer) -> Iterator[Element]:
    """The list so far, after each column. It starts as a missing value, which an `if` without a
    third argument gives, since engines differ on empty text."""
    before = None
    for k, column in enumerate(columns, 1):
        value = apply("if", column.is_ruled(), column.name)
        if before is not None:
            longer = apply("concat", field(before), f", {column.name}")
            extended = apply("if", apply("isMissing", field(before)), column.name, longer)
            value = apply("if", column.is_ruled(), extended, field(before))
        before = free(f"unseen_{k}")
        yield element("DerivedField", value, name=before, optype="categorical", dataType="string")
