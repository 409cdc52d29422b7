"""What stands in for a missing cell after imputation: its regression on the row's known terms.

With standardised terms z whose correlations have the inverse P, the unknown ones u have the best
linear estimate −P_uu⁻¹ P_uk z_k, and the residual covariance P_uu⁻¹. So one matrix serves every
pattern of gaps. Curves and interactions are then averaged over what the cell may be, since a
spline of kilograms is no linear function of pounds.
"""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from karar.encoding.block import Block
from karar.encoding.blueprint import BlockColumns, Blueprint
from karar.encoding.derived import Cross, Product
from karar.encoding.special import is_missing
from karar.models.base import check_array
from karar.numerics.arrays import Flags, Floats, Ints
from karar.numerics.threads import serial_blas

RIDGE = 1e-8  # so that a column's exact copy leaves the correlations invertible
CHUNK_CELLS = 2**20
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


class TermScales(Struct, frozen=True, dict=True):
    """The terms that predict one another: each number, then an indicator for each of `levels`."""

    layout: Blueprint  # the model's numbers, categories and derived terms
    centres: Floats  # of the numbers
    shares: Floats  # of each code among its category's levels
    levels: list[list[int]]  # each category's well-filled codes; the first has no indicator

    def centred(self, block: Block) -> Floats:
        """Rows × terms, with NaN for the unknown. As in the fit, a special code is at the mean."""
        numbers = block.numbers - self.centres
        for j, number in enumerate(self.layout.input_numbers):
            if number.special:
                x = np.ascontiguousarray(block.numbers[:, j])
                numbers[np.isnan(x) & ~is_missing(x), j] = 0
        parts = [numbers]
        for j, kept in enumerate(self.levels):
            if len(kept) > 1:
                shares = self.shares[self.layout.code_range(j)][kept]
                is_level = np.equal.outer(block.codes[:, j], kept)
                indicators = (is_level - shares / shares.sum())[:, 1:]
                parts.append(np.where(is_level.any(axis=1, keepdims=True), indicators, np.nan))
        return np.ascontiguousarray(np.hstack(parts))

    @cached_property
    def starts(self) -> Ints:
        """Where each category's indicators begin, and the number of terms last."""
        return np.cumsum([len(self.centres), *(max(len(kept) - 1, 0) for kept in self.levels)])


class StandIns(Struct, frozen=True, dict=True):
    terms: TermScales
    deviations: Floats  # 0 for a term that takes no part
    correlations: Floats  # the lower triangle

    def estimates(self, block: Block) -> tuple[Ints, Floats, Floats]:
        """The incomplete rows, their numbers less the centres, and the chance of each code.

        Both are 0 for a term that needs no stand-in. A row's bits depend on no other row.
        """
        layout = self.terms.layout
        rows = np.flatnonzero(layout.incomplete(block))
        numbers = np.zeros((len(rows), len(layout.numbers)))
        chances = np.zeros((len(rows), layout.code_starts[-1]))
        if not len(rows):
            return rows, numbers, chances
        block = Block(rows, block.numbers[rows], block.codes[rows], rows * 0, np.ones(len(rows)))
        z, gaps = self.terms.centred(block) * self._inverse_deviations, self._gaps(block)
        counts = np.isnan(z).sum(axis=1)
        for count in np.unique(counts):
            same, step = (
                np.flatnonzero(counts == count),
                CHUNK_CELLS // (count * z.shape[1] + 1) + 1,
            )
            for some in np.split(same, range(step, len(same), step)):
                lacking = {c.name: gaps[some, j] for j, c in enumerate(self._inputs)}
                alike = _AlikeRows(self, block[some], z[some], lacking)
                numbers[some], chances[some] = alike.numbers(), alike.chances()
        return rows, numbers, chances

    def check(self, blueprint: Blueprint) -> None:
        terms, layout = self.terms, self.terms.layout
        own, wanted = layout_of(layout), layout_of(blueprint)
        if own != wanted or len(terms.levels) != len(layout.categories):
            raise ValueError("the stand-ins do not fit the columns")
        check_array("centres", terms.centres, len(layout.numbers))
        check_array("shares", terms.shares, layout.code_starts[-1])
        for j, (kept, category) in enumerate(zip(terms.levels, layout.categories, strict=True)):
            shares = terms.shares[layout.code_range(j)]
            if not all(0 <= code < len(category.levels) and shares[code] > 0 for code in kept):
                raise ValueError("the stand-ins do not fit the levels")
        size = int(terms.starts[-1])
        check_array("deviations", self.deviations, size)
        check_array("correlations", self.correlations, size * (size + 1) // 2)
        np.linalg.cholesky(self.precision)  # its error is a ValueError

    @cached_property
    def precision(self) -> Floats:
        size = len(self.deviations)
        lower = np.zeros((size, size))
        lower[np.tril_indices(size)] = self.correlations
        with serial_blas():
            inverse = np.linalg.inv(lower + np.tril(lower, -1).T + RIDGE * np.eye(size))
        return (inverse + inverse.T) / 2

    @cached_property
    def _inverse_deviations(self) -> Floats:
        return 1 / np.where(self.deviations > 0, self.deviations, np.inf)

    @cached_property
    def _inputs(self) -> list[Any]:
        return [*self.terms.layout.input_numbers, *self.terms.layout.input_categories]

    def _gaps(self, block: Block) -> Flags:
        layout = self.terms.layout
        numbers = np.ascontiguousarray(block.numbers[:, : len(layout.input_numbers)])
        missing = [category.missing_code for category in layout.input_categories]
        return np.hstack([is_missing(numbers), block.codes[:, : len(missing)] == missing])


def layout_of(blueprint: Blueprint) -> Blueprint:
    """Only what is needed to rebuild the derived terms."""
    numbers = [structs.replace(number, span=None) for number in blueprint.input_numbers]
    categories = [structs.replace(c, missing=[], spellings=[]) for c in blueprint.input_categories]
    return Blueprint([*numbers, *categories], [], False, blueprint.derived)


class _AlikeRows:
    """Rows with equally many unknown terms. `lacking` flags their missing cells, by column."""

    def __init__(
        self, stand_ins: StandIns, block: Block, z: Floats, lacking: dict[str, Flags]
    ) -> None:
        self.terms, self.layout = stand_ins.terms, stand_ins.terms.layout
        self.block, self.lacking, self.deviations = block, lacking, stand_ins.deviations
        self.unknown = unknown = np.isnan(z).nonzero()[1].reshape(len(z), -1)
        precision = stand_ins.precision
        with serial_blas():
            self.residuals = np.linalg.inv(precision[unknown[:, :, None], unknown[:, None]])
        # A matrix product would round a row differently by how many come with it.
        pulls = (precision[unknown] * np.nan_to_num(z)[:, None]).sum(axis=2)
        shifts = -(self.residuals * pulls[:, None]).sum(axis=2) * self.deviations[unknown]
        self.shifts = np.zeros_like(z)
        np.put_along_axis(self.shifts, unknown, shifts, axis=1)

    def numbers(self) -> Floats:
        found, inputs = np.zeros(self.block.numbers.shape), self.layout.input_numbers
        for j, feature in enumerate(self.layout.numbers):
            if j < len(inputs):
                found[:, j] = self.shifts[:, j] * self.lacking[inputs[j].name]
                continue
            gaps = np.column_stack([self.lacking[name] for name in feature.columns])
            for pattern in np.unique(gaps[gaps.any(axis=1)], axis=0):
                rows = np.flatnonzero((gaps == pattern).all(axis=1))
                found[rows, j] = self._expected(j, feature, rows)
        return np.nan_to_num(found)  # beside an unseen level or a code, a term stays at its mean

    def chances(self) -> Floats:
        found = np.zeros((len(self.block), self.layout.code_starts[-1]))
        for j, feature in enumerate(self.layout.categories):
            rows = np.any([self.lacking[name] for name in feature.columns], axis=0)
            if not rows.any():
                continue
            own = found[:, self.layout.code_range(j)]
            if isinstance(feature, Cross):
                first, second = (self._levels(name)[rows, 1:] for name in feature.columns)
                pairs = (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)
                own[rows, :-2] = np.column_stack([1 - pairs.sum(axis=1), pairs])
            else:
                own[rows] = self._estimated_codes(j)[rows]
        return np.nan_to_num(found)

    def _estimated_codes(self, j: int) -> Floats:
        """Not clipped to 0 and 1: large effects that cancel would then no longer do so."""
        shares, kept = self.terms.shares[self.layout.code_range(j)], self.terms.levels[j]
        found = np.tile(shares, (len(self.block), 1))
        if len(kept) > 1:
            moved = self.shifts[:, slice(*self.terms.starts[j : j + 2])] * shares[kept].sum()
            found[:, kept] += np.column_stack([-moved.sum(axis=1), moved])
        return found

    def _levels(self, name: str) -> Floats:
        """Rows × the chance of each level, with NaN for an unseen one."""
        j = [category.name for category in self.layout.input_categories].index(name)
        codes, count = self.block.codes[:, j, None], len(self.layout.categories[j].levels)
        known = np.where(codes < count, codes == np.arange(count), np.nan)
        return np.where(self.lacking[name][:, None], self._estimated_codes(j)[:, :-2], known)

    def _expected(self, j: int, feature: Any, rows: Ints) -> Floats:
        """A derived number's mean over normal errors of its missing inputs, less its centre.

        The rows all lack the same of its inputs.
        """
        chance: Floats | float = 1.0
        if isinstance(feature, Product) and (within := feature.within):
            levels = BlockColumns(self.layout, self.block).category(within.column).levels
            chance = self._levels(within.column)[rows, levels.index(within.level)]
            feature = structs.replace(feature, within=None)
        names = [number.name for number in self.layout.input_numbers]
        read = [k for k, name in enumerate(names) if name in feature.columns]
        absent = [k for k in read if self.lacking[names[k]][rows[0]]]
        at = (self.unknown[rows, :, None] < np.array(absent)).sum(axis=1)
        residuals = self.residuals[rows[:, None, None], at[:, :, None], at[:, None]]

        def mean(shifts: Floats, covariances: Floats) -> Floats:
            errors, weights = _quadrature(covariances)
            cells = {names[k]: self.block.numbers[rows, k, None] for k in read}
            for k, error in zip(absent, errors.swapaxes(0, 1), strict=True):
                centre = self.terms.centres[k] + shifts[:, k, None]
                cells[names[k]] = centre + self.deviations[k] * error
            return (feature.values(_Cells(cells)) * weights).sum(axis=1)

        found = chance * mean(self.shifts[rows], residuals)
        if len(self.layout.numbers[j].columns) == 1:
            # A skewed column is not normal. This brings a curve to its training mean where the
            # other columns say nothing, and fades as they say more.
            error = self.terms.centres[j] - mean(np.zeros((1, len(names))), np.ones((1, 1, 1)))
            found += np.minimum(residuals[:, 0, 0], 1) * error
        return found - self.terms.centres[j]


class _Cells:
    """Numbers by name, as rows × nodes."""

    def __init__(self, cells: dict[str, Floats]) -> None:
        self.number = cells.__getitem__


def _quadrature(covariances: Floats) -> tuple[Floats, Floats]:
    """Nodes (rows × variables × nodes) and weights: Gauss–Hermite's for one, and 2k for k."""
    rows, k = covariances.shape[:2]
    if k == 0:
        return np.zeros((rows, 0, 1)), np.ones(1)
    variances, directions = np.linalg.eigh(covariances)
    root = directions * np.sqrt(np.maximum(variances, 0))[:, None]
    if k == 1:
        return root * _NODES, _WEIGHTS / _WEIGHTS.sum()
    return np.sqrt(k) * np.concatenate([root, -root], axis=2), np.full(2 * k, 0.5 / k)
