"""Which rows each fold learns from, and which it is tested on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from karar.evaluation.resampling.implied_groups import holds_counts, with_implied_groups
from karar.evaluation.resampling.table import ResampledTable
from karar.messages import KararError, note
from karar.messages import evaluation as said
from karar.messages.options import check_count
from karar.numerics.arrays import Flags, Floats, Ints, weighted_quantiles

DEFAULT_FOLDS, MAX_FOLDS = 5, 100

Scheme = Literal["stratified", "counts", "groups", "time"]


class Resample(NamedTuple):
    """Each row's weight in learning, and in testing."""

    train: Floats
    test: Floats


@dataclass(frozen=True)
class Splitter:
    study: ResampledTable
    scheme: Scheme
    folds: int
    seed: int

    @classmethod
    def of(
        cls, study: ResampledTable, folds: int = DEFAULT_FOLDS, random_state: int = 0
    ) -> "Splitter":
        check_count("folds", folds, 2, MAX_FOLDS)
        check_count("random_state", random_state, 0, 2**32 - 1)
        study, target = with_implied_groups(study), study.target
        scheme = _scheme(study)
        rows = np.bincount(study.labels[study.labelled & (study.weights > 0)])
        if len(rows) == 2 and rows.min() == 1 and scheme != "counts":
            raise KararError(
                "Only one row is {label!r}. Cross-validation needs rows of both classes to learn "
                "from, and others to test.",
                label=target.names[rows.argmin()],
            )
        cases = np.divide(target.weights, study.training.case_weights)
        rare = [name for name, n in zip(target.names, cases, strict=True) if n < folds - 1e-9]
        if rare:
            note(said.RareClasses(classes=rare, folds=int(folds)))
        return cls(study, scheme, int(folds), int(random_state))

    def split(self, weights: Floats) -> Iterator[Resample]:
        """The folds of the rows with these weights. Unlabelled rows are never tested."""
        schemes = {
            "stratified": self._stratified,
            "counts": self._counts,
            "groups": self._grouped,
            "time": self._forward,
        }
        for train, test in schemes[self.scheme](weights):
            test = test * self.study.labelled
            if self.scheme == "groups" and self._classes_in(train) < 2:
                raise KararError(
                    "One fold holds every row of a class, since a subject's rows or equal rows "
                    "stay together. Cross-validation needs more independent cases of that class."
                )
            if not (self._classes_in(train) > 1 and test.any()):
                raise said.TooFewForFolds(folds=self.folds)
            yield Resample(train, test)

    def _classes_in(self, weights: Floats) -> int:
        return len(np.flatnonzero(np.bincount(self.study.labels, weights * self.study.labelled)))

    def _stratified(self, weights: Floats) -> Iterator[Resample]:
        """The folds of scikit-learn's shuffled StratifiedKFold, so that anyone can repeat them.

        Importing it would take a command longer than the comparison does.
        """
        rows = np.flatnonzero(weights * self.study.labelled)
        labels, fold_of = self.study.labels[rows], np.full(len(weights), -1)
        if np.bincount(labels).max() < self.folds:
            raise said.TooFewForFolds(folds=self.folds)
        random, dealt = np.random.RandomState(self.seed), 0
        for label in labels[np.sort(np.unique(labels, return_index=True)[1])]:
            members = rows[labels == label]
            in_turn = np.arange(dealt, dealt := dealt + len(members)) % self.folds
            fold_of[members] = random.permutation(np.sort(in_turn))
        return self._in_turn(weights, fold_of)

    def _counts(self, weights: Floats) -> Iterator[Resample]:
        """As if each row were repeated: every class's cases are drawn without replacement."""
        random, left = np.random.default_rng(self.seed), weights.astype(np.int64)
        for remaining in range(self.folds, 0, -1):
            test = np.zeros_like(left)
            for k in range(len(self.study.target.classes)):
                rows = self.study.labels == k
                test[rows] = random.multivariate_hypergeometric(
                    left[rows], left[rows].sum() // remaining
                )
            left = left - test
            yield Resample(weights - test, test.astype(float))

    def _grouped(self, weights: Floats) -> Iterator[Resample]:
        """Like groups are dealt to and fro, which evens out the classes and the sizes.

        StratifiedGroupKFold does the same job in a Python loop over groups and folds.
        """
        groups, labels = self.study.groups, self.study.labels
        assert groups is not None
        counted = weights * self.study.labelled
        present = np.flatnonzero(np.bincount(groups, counted))
        if len(present) < self.folds:
            raise KararError(
                "{folds} folds need as many groups, but there are {groups}. Try fewer folds.",
                groups=len(present),
                folds=self.folds,
            )
        rarest_last = np.argsort(self.study.target.weights)[::-1]
        holds = [-np.bincount(groups, counted * (labels == k))[present] for k in rarest_last]
        shuffled = np.random.default_rng(self.seed).permutation(len(present))
        laps, places = np.divmod(np.arange(len(present)), self.folds)
        fold_of = np.full(groups.max() + 1, -1)
        fold_of[present[np.lexsort([shuffled, *holds])]] = np.where(
            laps % 2, self.folds - 1 - places, places
        )
        return self._in_turn(weights, fold_of[groups])

    def _in_turn(self, weights: Floats, fold_of: Ints) -> Iterator[Resample]:
        for k in range(self.folds):
            yield Resample(weights * (fold_of != k), weights * (fold_of == k))

    def _forward(self, weights: Floats) -> Iterator[Resample]:
        """Each period is tested on a model of all before it. Rows of one moment stay together."""
        times, counted = self.study.times, weights * self.study.labelled
        assert times is not None
        shares = np.arange(1, self.folds + 2) / (self.folds + 1)
        ends = np.unique(weighted_quantiles(times[counted > 0], counted[counted > 0], shares))
        period, tested = ends.searchsorted(times), np.zeros(len(weights))
        for k in range(1, len(ends)):
            test = counted * (period == k)
            train = weights * ((period < k) & ~self._shares_group(test > 0))
            if self._classes_in(train) > 1:
                tested += test
                yield Resample(train, test)
        if self._classes_in(tested) < 2:
            raise KararError(
                "The order leaves nothing to test: it needs earlier rows of two classes to learn "
                "from, and later rows of two classes. Check the column that orders the rows."
            )

    def _shares_group(self, rows: Flags) -> Flags:
        groups = self.study.groups
        return rows if groups is None else np.isin(groups, groups[rows])


def _scheme(study: ResampledTable) -> Scheme:
    if study.times is not None:
        return "time"
    if study.groups is not None:
        return "groups"
    if holds_counts(study):
        note(said.CountsDealt())
        return "counts"
    return "stratified"
