"""The calculator's words and layout."""

from dataclasses import asdict
from typing import Any

from karar.disk.atomic import PathLike, replacing
from karar.explanations.explainer import Explainer
from karar.learners.sql import exported
from karar.messages import KararError, language, say
from karar.messages.wording import current_language, number
from karar.report.calculator.fields import field_for
from karar.report.calculator.program import SCRIPT, program
from karar.report.privacy import identifying_columns
from karar.report.templates import template


def write_calculator(
    model: Any, path: PathLike, *, title: str | None = None, lang: str | None = None
) -> None:
    """Write one offline HTML page that scores a case as it is typed, and shows what moves it.

    Parameters
    ----------
    model : a fitted model that `to_sql` takes
    path : the file, which is written whole or not at all
    title : the page's heading
    lang : "en" or "tr"; by default that of `karar.language`
    """
    with language(current_language() if lang is None else lang):
        html = _html(model, title)
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="backslashreplace")


def _html(model: Any, title: str | None) -> str:
    compiled = program(exported(model, SCRIPT, say("a calculator")))
    record, target = model.fitted, model.target
    blueprint = record.blueprint
    for column in identifying_columns(record):
        if column in compiled.columns:
            raise KararError(
                "The page would show values of {column!r}, which identifies training rows. Fit "
                "again without it.",
                column=column,
            )
    fields = [field_for(record, column) for column in compiled.columns]
    is_card = record.model.link == "points"
    outcome = blueprint.label(target.name) if target.name else say("Outcome")
    lines = {line.name: line.columns for line in Explainer(record).lines}
    data = {
        **compiled.formulas,
        "fields": [*map(asdict, fields)],
        "classes": target.names,
        "isCard": is_card,
        "words": _script_words(is_card, blueprint.unseen),
    }
    return template("calculator.html").render(
        lang=current_language(),
        title=say("Calculator: {outcome}", outcome=outcome) if title is None else title,
        subtitle=model.title(),
        fields=fields,
        outcome=outcome,
        risks=_risks(model, outcome),
        rule=_rule(model),
        facts=[fact for fact in _facts() if fact[0] in dict(compiled.formulas["results"])],
        bars=[" × ".join(map(blueprint.label, lines[name])) for name, _ in data["bars"]],
        remarks=_remarks(model),
        words=_page_words(),
        data=data,
    )


def _risks(model: Any, outcome: str) -> list[tuple[str, str]]:
    """Of many classes, the outcome is named once, above them all."""
    target = model.target
    if len(target.classes) > 2:
        return [(f"p_{name}", say("Probability of {name!r}", name=name)) for name in target.names]
    name = target.names[target.event]
    if target.name:
        label = say("Probability that {outcome} is {name!r}", outcome=outcome, name=name)
    else:
        label = say("Probability that the outcome is {name!r}", name=name)
    return [(f"p_{name}", label)]


def _rule(model: Any) -> str:
    """Where the prediction turns, in the terms in which the result is read."""
    target = model.target
    if len(target.classes) > 2:
        return ""
    event = target.names[target.event]
    if model.fitted.model.link == "points" and model.cut_off_ is not None:
        return say(
            "It predicts {event!r} below {points:d} points.",
            event=event,
            points=model.min_points_,
        )
    return say(
        "It predicts {event!r} at a probability of {threshold} or more.",
        event=event,
        threshold=number(model.threshold, ".1%"),
    )


def _facts() -> list[tuple[str, str]]:
    return [("prediction", say("Prediction")), ("score", say("Score")), ("grade", say("Grade"))]


def _remarks(model: Any) -> list[str]:
    record = model.fitted
    remarks = [say("The model was fitted on {rows} cases.", rows=record.rows)]
    if record.model.link == "points":
        remarks.append(
            say("The score is {base:d} plus each column's points.", base=record.model.base_points)
        )
    return [*remarks, say("What you type stays on this device.")]


def _page_words() -> dict[str, str]:
    return {
        "choose": say("Choose…"),
        "unknown": say("Unknown"),
        "number": say("A number"),
        "codes": say("Special codes"),
        "reset": say("Clear the form"),
        "result": say("Result"),
        "bars": say("What moves the result"),
        "script": say("This page needs JavaScript. Open it in a web browser."),
    }


def _script_words(is_card: bool, rule: str | None) -> dict[str, str]:
    """The script fills in {0} and {1}."""
    legend = say(
        "Log-odds against the average case. Bars to the right favour {toward!r}, and bars to "
        "the left favour {against!r}.",
        toward="{0}",
        against="{1}",
    )
    return {
        "legend": say("Points. More points mean less risk.") if is_card else legend,
        "ruled": say("Too few such cases in training, so it gets 0 points.")
        if rule == "neutral"
        else say("Too few such cases in training, so it gets the lowest points."),
        "someRuled": say("Fields scored by the rule for unseen values: {count}", count="{0}"),
        "refer": say("Refer"),
        "notNumber": say("Type a number, such as {example}.", example=12.5),
        "notInUnit": say("Type a number in {unit}, such as {example}.", unit="{0}", example=12.5),
        "notDate": say("Complete the date."),
        "required": say("This field is required."),
        "skipped": say("Fill this in, or mark it as unknown."),
        "unknown": say("Scored as a missing value."),
        "unlisted": say("Training had no such level, so the result may be unreliable."),
        "outside": say("Outside the training range, so the result may be unreliable."),
        "readAs": say("Read as {value}.", value="{0}"),
        "asMissing": say("This code stands for a missing value."),
        "someEmpty": say("Fields left to fill in or mark as unknown: {count}", count="{0}"),
        "someUnknown": say("Unknown fields, scored as missing values: {count}", count="{0}"),
        "someUnlisted": say("Levels that are not listed: {count}", count="{0}"),
        "someOutside": say("Values outside the training range: {count}", count="{0}"),
        "someWrong": say("Correct the marked fields to see the result."),
    }
