"""The columns of `decide`, under a comment that says what they mean."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from karar.columns.units import DATE, FRACTION, PERCENT
from karar.encoding.target import Target
from karar.export.sql import layout
from karar.export.sql.arithmetic import Sql, case, equal, is_null, real
from karar.export.sql.card import card_columns
from karar.export.sql.dialects import SqlDialect
from karar.export.sql.features import Features
from karar.export.sql.plan import Named, Plan
from karar.export.sql.scores import Scores, scored
from karar.records.record import Record

_UNITS = {
    FRACTION: "hold 10% as 0.1",
    PERCENT: "hold 10% as 10",
    DATE: "be a date, or the days since 1970",
}
_RULES = {
    "worst": "They get their lowest points",
    "neutral": "They get 0 points",
    "refer": "Such a row is referred",
}


@dataclass(frozen=True)
class Export:
    """A fitted model for one engine. Comments are in English, like the rest of the query."""

    kind: str
    record: Record[Any]
    target: Target
    threshold: float
    dialect: SqlDialect
    with_points: bool = False
    reasons: Callable[[Features, Scores], Named] | None = None

    def query(self, table: Sequence[str]) -> str:
        dialect, (plan, results) = self.dialect, self.results()
        names = {name: dialect.result_name(name, k) for k, name in enumerate(results)}
        shown = dialect.in_comment
        renamed = [
            f"-- {shown(new)} stands for {shown(name)}, which cannot be a name here."
            for name, new in names.items()
            if new != name
        ]
        outputs = {dialect.quoted(names[name]): value for name, value in results.items()}
        source, read = (
            [".".join(map(dialect.quoted, table))],
            self.record.blueprint.raw_columns,
        )
        select = layout.select(dialect, plan, outputs, source, len(read))
        return layout.statement(dialect, [*self.header(), *renamed, *select])

    def results(self) -> tuple[Plan, Named]:
        """By their names in `decide`."""
        features = Features(self.dialect, self.record.blueprint, self.record.notes)
        scores = scored(features, self.record, self.target)
        results = self.decisions(features, scores)
        if self.reasons:
            results |= self.reasons(features, scores)
        if self.with_points and scores.points:
            results |= {f"points_{name}": points for name, points in scores.points.items()}
        return features.plan, results

    def decisions(self, features: Features, scores: Scores) -> Named:
        results = {"prediction": self._prediction(scores)}
        results |= {f"p_{name}": p for name, p in zip(self.target.names, scores.proba, strict=True)}
        if scores.total_points is not None:
            results |= card_columns(features, self.record.model, scores.total_points)
        if "refer" in results:
            results["prediction"] = case([(is_null(results["unseen"]), results["prediction"])])
        return results

    def header(self) -> list[str]:
        return [f"-- {sentence}" for sentence in self._sentences()]

    def _sentences(self) -> Iterator[str]:
        target, blueprint, shown = self.target, self.record.blueprint, self.dialect.in_comment
        of_target = f" of {shown(target.name)}" if target.name else ""
        yield f"karar's {self.kind} model{of_target}, for {self.dialect.name}."
        if target.event is not None:
            yield f"The event is {shown(target.names[target.event])}."
        if len(target.classes) > 2:
            yield "The prediction is the most likely class."
        else:
            yield f"It is predicted where its probability is at least {float(self.threshold)!r}."
        if (cut_off := self._cut_off) is not None:
            yield f"That is at a score below {cut_off + 1}. More points mean less risk."
        if blueprint.unseen is not None:
            yield f"'unseen' lists the columns with a new value. {_RULES[blueprint.unseen]}."
        units = _UNITS if self.dialect.takes_days else _UNITS | {DATE: "be a date or a timestamp"}
        needed = blueprint.derivation.behind(blueprint.required_columns)
        for step in (step for step in blueprint.derivation.steps if step.name in needed):
            if step.formula:
                yield f"{shown(step.name)} is computed here, as {shown(step.formula)}."
            if step.recode:
                yield f"{shown(step.name)} is recoded here."
        for name in blueprint.raw_columns:
            if unit := blueprint.raw_codebook[name].unit:
                yield f"{shown(name)} must {units.get(unit) or f'be in {shown(unit)}'}."

    @property
    def _cut_off(self) -> int | None:
        card = self.record.model
        has_one = card.link == "points" and 0 < self.threshold < 1
        return card.cut_off(self.threshold) if has_one else None

    def _prediction(self, scores: Scores) -> Sql:
        """With no ELSE, a row that lacks its offset gets no prediction."""
        labels, event = [*map(self.dialect.label, self.target.classes)], self.target.event
        if scores.class_scores and scores.top:
            likeliest = (equal(score, scores.top) for score in scores.class_scores)
            return case(zip(likeliest, labels, strict=True))
        assert event is not None
        if scores.total_points and (cut_off := self._cut_off) is not None:
            conditions: list[Sql] = [scores.total_points <= cut_off, scores.total_points > cut_off]
        else:
            p, threshold = scores.proba[event], real(self.threshold)
            conditions = [p >= threshold, p < threshold]
        return case(zip(conditions, [labels[event], labels[1 - event]], strict=True))
