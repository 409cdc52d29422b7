"""The catalogue covers the source, and each translation can be filled in as its template is."""

import ast
import re
from string import Formatter

import catalogue
import pytest
from catalogue import forms


@pytest.fixture(scope="module")
def turkish():
    return catalogue.read()


@pytest.fixture(scope="module")
def calls():
    return list(catalogue.calls())


def is_literal(templates):
    return templates and all(isinstance(node, ast.Constant) for node in templates)


def fields(template):
    parts = Formatter().parse(template)
    return {(name, spec, conversion) for _, name, spec, conversion in parts if name is not None}


def translations(turkish):
    return [(forms(m.id), text) for m in turkish if m.id for text in forms(m.string) if text]


def test_templates_are_literals(calls):
    assert [place for place, templates in calls if not is_literal(templates)] == []


def test_the_catalogue_holds_the_templates_of_the_source_and_no_others(turkish, calls):
    used = {tuple(node.value for node in nodes) for _, nodes in calls if is_literal(nodes)}
    used |= {tuple(node.value for node in nodes) for nodes in catalogue.page_calls()}
    used |= {(text,) for text in catalogue.help_texts()}
    held = {tuple(forms(message.id)) for message in turkish if message.id}
    assert held == used, "run python tests/catalogue.py"
    assert not turkish.obsolete


def test_no_translation_is_missing_or_fuzzy(turkish):
    assert [message.id for message in catalogue.unfinished(turkish)] == []


def test_translations_keep_their_fields_and_formats(turkish):
    # Turkish nouns stay singular after a number, so the plural's wording may serve for both.
    changed = [
        text for sources, text in translations(turkish) if fields(text) not in map(fields, sources)
    ]
    assert changed == []


def test_translations_keep_the_options_they_name(turkish):
    def options(text):
        return set(re.findall(r"--[a-z][a-z-]+|\b\w+=(?!\d)|karar\.\w+", text))

    changed = [
        text for sources, text in translations(turkish) if options(text) != options(sources[-1])
    ]
    assert changed == []


def test_no_suffix_has_to_harmonise_with_a_field(turkish):
    suffixed = re.compile(r"\}['’]?[^\W\d]|\} (d[ae]|m[ıiuü])\b")
    assert [text for _, text in translations(turkish) if suffixed.search(text)] == []
