"""Typed options, made from text or from plain data."""

import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform

from karar.messages import KararError
from karar.messages.wording import option
from karar.options.fields import REQUIRED, ColumnRole, FileRole, Parameter, parameters_of
from karar.options.text_forms import as_list

# Each method that is made for a class adds to the time that help takes.
_frozen = dataclass(frozen=True, kw_only=True, eq=False, repr=False)


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True)
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options:
    """Each subclass is a frozen dataclass, whose fields are made with `parameter`."""

    learner_settings: ClassVar[tuple[type, ...]] = ()  # whose fields are options here too
    has_many_options: ClassVar[bool] = False  # which then all stand under their groups' headings

    settings: Mapping[str, Any] = field(default_factory=dict)  # the learner's, by option
    given: Mapping[str, Any] = field(default_factory=dict)  # what `of` was handed

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work out a signature
        _frozen(cls)

    @classmethod
    @cache
    def parameters(cls) -> dict[str, Parameter]:
        found = {one.name: one for one in parameters_of(cls)}
        for owner in cls.learner_settings:
            for one in parameters_of(owner):
                found.setdefault(one.name, replace(one, of_learner=True))
        return found

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From values by their options' names, each as text or as plain data."""
        given, own, settings = cls.by_name(given), {}, {}
        for name, one in cls.parameters().items():
            if name not in given:
                if one.default is REQUIRED:
                    raise KararError("{option} must be given.", option=option(name))
            elif one.of_learner:
                settings[name] = one.value_of(given[name])
            else:
                own[one.field] = one.value_of(given[name])
        return cls(**own, settings=settings, given=given)

    @classmethod
    def by_name(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """A key may be an alias, or have hyphens for underscores."""
        names = {n: one.name for one in cls.parameters().values() for n in (one.name, *one.aliases)}
        found: dict[str, Any] = {}
        for key, value in given.items():
            if (name := names.get(str(key).replace("-", "_"))) is None:
                raise unknown_key(str(key), names)
            if name in found:
                raise KararError("{option} is given twice.", option=option(name))
            if value is not None:
                found[name] = value
        return found

    def value(self, name: str) -> Any:
        one = self.parameters()[name]
        return self.settings.get(name) if one.of_learner else getattr(self, one.field)

    def names_column(self, name: str) -> bool:
        """Of an option that takes a model or a column. An earlier result is a kind of `str`."""
        if self.parameters()[name].column is None:
            return False
        value = self.value(name)
        return isinstance(value, ColumnName) or (type(value) is str and not is_model_file(value))

    def files(self) -> Iterator[tuple[FileRole, str]]:
        for name, one in self.parameters().items():
            if one.file and not self.names_column(name):
                paths = as_list(self.value(name))
                yield from ((one.file, path) for path in paths if isinstance(path, str))

    def columns(self, *roles: ColumnRole) -> list[str]:
        """Those that are named for these roles."""
        named = (self.value(name) for name, one in self.parameters().items() if one.column in roles)
        return [name for value in named for name in as_list(value) if name is not None]

    def check(self) -> None:
        """Refuse what is wrong whatever the data, before any work."""


class ColumnName(str):
    """In place of a model file, whatever files the working folder has."""


def is_model_file(path: str) -> bool:
    return path.lower().endswith(".json") or os.path.isfile(path)  # noqa: PTH113


def unknown_key(key: str, known: Iterable[str]) -> KararError:
    known = sorted(known)
    if nearest := difflib.get_close_matches(key.lower().replace("-", "_"), known, n=1, cutoff=0.5):
        return KararError(
            "There is no key {key!r}. Did you mean {nearest!r}?", key=key, nearest=nearest[0]
        )
    return KararError("There is no key {key!r}. The keys are {known!r}.", key=key, known=known)
