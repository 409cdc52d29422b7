"""No message can show a raw {field}, or fail for want of one."""

import ast
from string import Formatter

import pytest
from catalogue import KEYWORDS, SOURCE

import karar
from karar.export.model_file import note_kinds
from karar.messages.base import Message

CALLS = [
    (f"{path.relative_to(SOURCE)}:{node.lineno}", node.func.id, node)
    for path in SOURCE.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
]


def fields(*templates):
    return {name for text in templates for _, name, _, _ in Formatter().parse(text) if name}


def literals(nodes):
    return [node.value for node in nodes if isinstance(node, ast.Constant)]


def keywords(call):
    """With None among them if a mapping is unpacked."""
    return {keyword.arg for keyword in call.keywords}


def descendants(kind):
    return [kind, *(found for child in kind.__subclasses__() for found in descendants(child))]


def test_a_template_is_given_its_fields():
    unfilled = []
    for place, name, call in CALLS:
        if name in ("say", "say_count", "KararError") and None not in keywords(call):
            wanted = fields(*literals(call.args[: KEYWORDS[name]]))
            if name == "KararError" and call.args and isinstance(call.args[0], ast.Call):
                wanted = fields(*literals(call.args[0].args[:2])) - {"count"}
            given = keywords(call) | ({"count"} if name == "say_count" else set())
            unfilled += [(place, field) for field in wanted - given]
    assert unfilled == []


def test_a_class_of_message_is_given_its_fields():
    note_kinds()  # imports them all
    plain = {
        kind.__name__: kind
        for kind in descendants(Message)
        if hasattr(kind, "text") and kind.worded is Message.worded
    }
    unfilled = [
        (place, field)
        for place, name, call in CALLS
        if name in plain and None not in keywords(call)
        for field in fields(*plain[name].text[:2]) - keywords(call)
        if not (field == "count" and plain[name].text.count_field)
    ]
    assert len(plain) > 100 and unfilled == []


def test_no_field_takes_the_name_of_the_template_itself():
    note_kinds()
    names = {kind.__name__ for kind in descendants(Message)}
    assert [
        place for place, name, call in CALLS if name in names and "text" in keywords(call)
    ] == []


def test_an_unreadable_condition_is_quoted(examples):
    with pytest.raises(karar.KararError, match="'age > ►> 1'"):
        karar.read(examples / "german_credit.csv", where="age > > 1")
