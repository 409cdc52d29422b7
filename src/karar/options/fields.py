"""A dataclass field that carries all that an interface needs to ask for its value."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, dataclass, replace
from enum import Enum, auto
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from karar.messages import KararError, phrase, say
from karar.messages.options import BadOptionValue, check_choice, check_count
from karar.messages.wording import option
from karar.options.text_forms import TextForm, as_list, as_text

REQUIRED: Any = MISSING
_MOST = 2**63 - 1


class Topic(Enum):
    """The headings that options stand under, in their order."""

    MAIN = phrase("Main")
    TERMS = phrase("Terms")
    DECISIONS = phrase("Cut-off and calibration")
    VALIDATION = phrase("Validation")
    REGRESSION = phrase("Logistic and ordinal regression")
    REGRESSION_TABLES = phrase("Tables of a regression")
    ADDITIVE = phrase("Additive model")
    SCORECARD = phrase("Scorecard")
    GENERATIVE = phrase("Naive Bayes, LDA and QDA")
    NEIGHBOURS = phrase("Nearest neighbours")
    DESCENT = phrase("Gradient descent")
    COLUMNS = phrase("Rows and columns")
    READING = phrase("Reading the file")
    LARGE_TABLES = phrase("Large tables")
    GENERAL = phrase("General")


class ColumnRole(Enum):
    """What a field's value is, if it names columns of the table."""

    TARGET = auto()
    WEIGHTS = auto()
    KEY = auto()  # a column with a job of its own, which makes it no feature
    FEATURES = auto()


class FileRole(Enum):
    """What a field's value is, if it names a file."""

    DATA = auto()
    MODEL = auto()
    INPUT = auto()
    OUTPUT = auto()
    FOLDER = auto()  # of outputs

    @property
    def is_written(self) -> bool:
        return self in (FileRole.OUTPUT, FileRole.FOLDER)


@dataclass(frozen=True)
class Parameter:
    """`name`, `takes` and `default` follow from the field, unless they are given."""

    help: str  # a template in the catalogue
    metavar: str | None = None
    group: Topic = Topic.MAIN
    column: ColumnRole | None = None
    file: FileRole | None = None
    form: TextForm | None = None
    positional: bool = False
    aliases: tuple[str, ...] = ()
    least: int | None = None
    name: str = ""
    takes: Any = None
    default: Any = None
    field: str = ""
    of_learner: bool = False  # Unless it is given, the learner keeps its own default.

    @property
    def repeats(self) -> bool:
        return self.form.repeats if self.form else get_origin(self.takes) is Sequence

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.takes) if get_origin(self.takes) is Literal else ()

    def value_of(self, given: Any) -> Any:
        """The field's value, from text as it is typed or from a study's plain data."""
        if self.form:
            return self._formed(self.form, given)
        if self.choices:
            check_choice(option(self.name), given, self.choices)
            return given
        try:
            if self.repeats:
                return [*map(as_text, as_list(given))]
            value = as_text(given) if self.takes is str else msgspec.convert(given, self.takes)
        except ValueError:
            kinds = {bool: say("true or false"), int: say("a whole number"), float: say("a number")}
            raise KararError(
                "{option} takes {kind}, not {value!r}.",
                option=option(self.name),
                kind=kinds.get(self.takes, say("text")),
                value=type(given).__name__ if hasattr(given, "shape") else str(given),
            ) from None
        if self.least is not None and not self.least <= int(value) <= _MOST:
            check_count(option(self.name), value, self.least, _MOST)
        return value

    def _formed(self, form: TextForm, given: Any) -> Any:
        try:
            return form.value_of(os.fspath(given) if isinstance(given, os.PathLike) else given)
        except (ValueError, ZeroDivisionError):
            shown = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
            raise BadOptionValue(name=self.name, value=shown, example=form.example) from None


def parameter(
    help: str,
    metavar: str | None = None,
    group: Topic = Topic.MAIN,
    *,
    default: Any = None,
    **traits: Any,
) -> Any:
    """A field. `traits` are those of `Parameter`."""
    return field_for(Parameter(help, metavar, group, **traits), default=default)


def field_for(*ways: Parameter, default: Any = None) -> Any:
    """A field that can be given in any one of several ways."""
    return dataclasses.field(default=default, metadata={Parameter: ways})


def same_as(owner: Any, name: str) -> Any:
    """A field like the one of that name in another class."""
    found = owner.__dataclass_fields__[name]
    return dataclasses.field(default=found.default, metadata=found.metadata)


def parameters_of(owner: Any) -> Iterator[Parameter]:
    """A dataclass's own come first, and then those of its bases."""
    fields = {field.name: field for field in dataclasses.fields(owner)}
    names = (name for base in owner.__mro__ for name in vars(base).get("__annotations__", ()))
    for field in (fields[name] for name in dict.fromkeys(names) if name in fields):
        for way in field.metadata.get(Parameter, ()):
            name, takes = way.name or field.name, way.takes or _without_none(field.type)
            yield replace(way, name=name, takes=takes, default=field.default, field=field.name)


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    kinds = [kind for kind in get_args(annotation) if kind is not NoneType]
    if all(get_origin(kind) is Literal for kind in kinds):
        return Literal[tuple(value for kind in kinds for value in get_args(kind))]
    return kinds[0]
