"""A blueprint's features, each the same formula as in `encoding.derived`."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category, Number
from karar.encoding.derived import Bend, Bins, Cross, Gap, Product, Radial
from karar.export.sql import levels
from karar.export.sql.arithmetic import (
    Sql,
    below,
    case,
    exponential,
    is_null,
    minus,
    over,
    positive_part,
    power,
    real,
    standardised,
    times,
    total,
    whole,
)
from karar.export.sql.dialects import Dialect, Named, helper
from karar.messages import Note
from karar.messages.tables import SpellingsMerged

# A bump is then 1e-100, which is 0 for the sum but cannot underflow when it is multiplied.
_FAINTEST_BUMP = -230.0


class Features:
    """Writes a feature into its stage when it is first asked for, so unused ones cost nothing."""

    def __init__(self, dialect: Dialect, blueprint: Blueprint, notes: Sequence[Note]) -> None:
        self.dialect, self.blueprint = dialect, blueprint
        self._cells: Named = {}
        self._codes: Named = {}
        self._derived: Named = {}
        self._numbers = {number.name: j for j, number in enumerate(blueprint.input_numbers)}
        self._categories = {c.name: j for j, c in enumerate(blueprint.input_categories)}
        self._merged = [n for n in notes if isinstance(n, SpellingsMerged)]

    @property
    def stages(self) -> list[Named]:
        return [stage for stage in (self._cells, self._codes, self._derived) if stage]

    def number(self, position: int) -> Sql:
        """Null where Python has NaN."""
        feature, name = self.blueprint.numbers[position], f"karar_x{position}"
        if isinstance(feature, Number):
            self._cells.setdefault(name, self.dialect.number(feature.name))
        elif name not in self._derived:
            self._derived[name] = self._formula(feature)
        return helper(name)

    def offset(self) -> Sql:
        assert self.blueprint.offset is not None
        self._cells["karar_offset"] = self.dialect.number(self.blueprint.offset)
        return helper("karar_offset")

    def lookup(self, position: int, by_code: Sequence[Sql | None], default: Sql) -> Sql:
        """The value for a category's code. `default` stands for each None."""
        feature = self.blueprint.categories[position]
        if isinstance(feature, Bins):
            x = self._input(feature.column)
            *bins, last, gap, _ = (value or default.copy() for value in by_code)
            cuts = (below(x.copy(), self.dialect.cut(cut)) for cut in feature.cuts)
            return case([(is_null(x), gap), *zip(cuts, bins, strict=True)], last)
        branches = ((whole(code), value) for code, value in enumerate(by_code) if value)
        return case(branches, default, self._code(position))

    def _code(self, position: int) -> Sql:
        feature, name = self.blueprint.categories[position], f"karar_code{position}"
        if isinstance(feature, Cross):
            self._derived.setdefault(name, self._cross(feature))
        elif isinstance(feature, Category) and name not in self._codes:
            text = f"karar_text{position}"
            merged = [s for n in self._merged if n.column == feature.name for s in n.spellings]
            self._cells[text] = levels.tidied(self.dialect, feature)
            self._codes[name] = levels.code(self.dialect, feature, text, merged)
        return helper(name)

    def _input(self, name: str) -> Sql:
        if name in self._numbers:
            return self.number(self._numbers[name])
        return self._code(self._categories[name])

    def _formula(self, feature: Any) -> Sql:
        if isinstance(feature, Gap):
            return case([(is_null(self._input(feature.column)), real(1))], real(0))
        if isinstance(feature, Product):
            return self._product(feature)
        return self._bend(feature) if isinstance(feature, Bend) else self._radial(feature)

    def _product(self, feature: Product) -> Sql:
        factors = [
            power(standardised(self._input(f.column), f.centre, f.scale), f.degree)
            for f in feature.factors
        ]
        if feature.within:
            name = feature.within.column
            known = self.blueprint.input_categories[self._categories[name]].levels
            inside = self._input(name).eq(whole(known.index(feature.within.level)))
            outside = below(self._input(name), whole(len(known)))
            factors.append(case([(inside, real(1)), (outside, real(0))], exp.Null()))
        return times(*factors)

    def _bend(self, bend: Bend) -> Sql:
        def d(knot: float) -> Sql:
            x, reach = self._input(bend.column), (bend.last - knot) / bend.span
            cube = over(
                power(positive_part(standardised(x.copy(), knot, bend.span)), 3), real(reach)
            )
            slope = times(real(3 * reach), standardised(x.copy(), bend.last, bend.span))
            return case([(below(x, real(bend.last)), cube)], total([real(reach**2), slope]))

        return minus(d(bend.knot), d(bend.penultimate))

    def _radial(self, radial: Radial) -> Sql:
        axes = zip(radial.inputs, radial.centre, radial.widths, strict=True)
        squares = [power(standardised(self._input(name), c, w), 2) for name, c, w in axes]
        return exponential(times(real(-0.5), total(squares)), _FAINTEST_BUMP)

    def _cross(self, cross: Cross) -> Sql:
        a, b = (self._input(name) for name in cross.columns)
        unknown = exp.or_(a >= len(cross.first_levels), b >= len(cross.second_levels))
        pair = (a - 1) * (len(cross.second_levels) - 1) + b
        return case([(unknown, whole(cross.gap_code)), (exp.or_(a.eq(0), b.eq(0)), whole(0))], pair)
