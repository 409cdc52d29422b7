"""Which of a table's columns a model may use."""

from dataclasses import replace

from karar.columns.codebook import Codebook
from karar.columns.fields_of_work import named_like_event, named_like_follow_up, speaks_of_loans
from karar.columns.labels import find_column
from karar.encoding.blueprint import Blueprint
from karar.encoding.target import Target
from karar.messages import KararError, note
from karar.messages.codebook import FollowUpTime
from karar.messages.encoding import ColumnHasRole
from karar.messages.formulas import TargetSourcesLeftOut
from karar.messages.tables import TwoRoles
from karar.messages.wording import option
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe


def with_chosen_columns(recipe: Recipe, data: Dataset) -> Recipe:
    """Under the table's names, and without those that would give a derived target away."""
    if recipe.features is None and not recipe.exclude and not data.table.reading.made:
        return recipe
    features, names = recipe.features, data.given_names
    if recipe.insists and features is not None:
        features = [find_column(name, names) for name in features]
        if taken := {data.target, data.weight}.intersection(features):
            raise ColumnHasRole(column=str(taken.pop()))
    exclude = [find_column(name, names) for name in recipe.exclude]
    asked = {*(features or ()), *(column for term in recipe.terms for column in term.columns)}
    if both := asked.intersection(exclude):
        raise TwoRoles(column=min(both), options=[option("features"), option("exclude")])
    leaks = (
        [name for name in target_sources(data) if name not in exclude] if recipe.predicts else []
    )
    book = data.table.codebook
    if named := [name for name in leaks if name in asked]:
        raise KararError(
            "{columns!r} would give the target {target!r} away through a formula. Choose other "
            "features.",
            target=data.target,
            columns=named,
        )
    if features is None and (shown := [name for name in leaks if book[name].kind != "unused"]):
        note(TargetSourcesLeftOut(target=str(data.target), columns=shown))
    return replace(recipe, features=features, exclude=[*exclude, *leaks])


def target_sources(data: Dataset) -> list[str]:
    """All that the target is derived from, and all that is derived from it or from those."""
    reading = data.table.reading
    if data.target is None or not reading.made:
        return []
    related = reading.derivation.ahead(reading.made.get(data.target, [data.target]))
    return [name for name in data.given_names if name in related and name != data.target]


def note_follow_up(blueprint: Blueprint, target: Target, declared: Codebook) -> None:
    """A case's time is cut short by its event, so that time would predict it from the future."""
    name = target.name or ""
    if not named_like_event(f"{name} {blueprint.label(name)}") or speaks_of_loans(
        name, *target.names
    ):
        return
    for number in blueprint.input_numbers:
        names = {number.name, blueprint.label(number.name)}
        if declared[number.name].kind is None and any(map(named_like_follow_up, names)):
            note(FollowUpTime(column=number.name, target=name))
