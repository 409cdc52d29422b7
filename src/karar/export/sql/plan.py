"""A query before it is laid out: named helper values in stages, and the columns that it returns."""

import re
import unicodedata
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum
from itertools import count

from sqlglot import exp

from karar.columns.labels import fold_case
from karar.export.sql.arithmetic import Sql

Named = dict[str, Sql]

_NAME_LENGTH = 24  # with a prefix and a role, still within every engine's limit


class Stage(Enum):
    """In order, each with its comment. A stage reads those before it, and the first the table."""

    CELLS = "Each cell as a number, or as text without stray spaces"
    FORMS = "Other forms of a cell: a key in small letters, or its number"
    POSITIONS = "The position of each level that a formula reads"
    BOXES = "1 where a list of answers has this one"
    QUANTITIES = "Numbers without their special codes"
    LEVELS = "The levels that take part in interactions"
    TERMS = "Derived terms, and a column's position among the nodes of its pairs' grids"
    ROWS = "The two rows of each pair's grid that lie around the case, in units of 1E-13"
    POINTS = "Each column's points. A level that is not listed gets those after ELSE"
    UNSEEN = "A column's name, where its points come from the rule for unseen values"
    SUMS = "The base plus each column's part. A level that is not listed gets that after ELSE"
    SCORES = "The log-odds of the event, or a score for each class"
    TOP = "The greatest score is taken off, so that EXP cannot overflow"
    SHARES = "Probabilities, up to a factor"
    TOTAL = "That factor"
    PROBABILITIES = "Probabilities"
    CLASSES = "The class that evidence is for, by its position"
    RIVALS = "The scores of the other classes"
    RIVAL = "The likeliest of them"
    PARTS = "Each column's part in each class's score"
    EVIDENCE = "How far each column pushes the row toward the event"
    POOLED = "Columns that share a reason code count as one"
    SCALES = "Numbers for the reasons: the power of ten that keeps six digits"
    UNITS = "Those digits"
    NUMERALS = "The numbers as text"
    CLAUSES = "Each column in words, and its reason code"
    REASONS = "The reasons that the codebook words, and those of interactions"


@dataclass(frozen=True, eq=False)
class LastStage:
    """One of a run of stages whose length depends on the query."""

    value: str


class Plan:
    def __init__(self) -> None:
        self._stages: dict[Stage | LastStage, Named] = {stage: {} for stage in Stage}
        self._names: dict[Hashable, str] = {}
        self._formulas: list[Named] = []
        self._depths: dict[str, int] = {}
        self._taken: set[str] = set()

    @property
    def stages(self) -> dict[Stage | LastStage, Named]:
        stages = list(self._stages.items())
        at = list(Stage).index(Stage.POSITIONS) + 1
        stages[at:at] = [(LastStage("Derived variables"), helpers) for helpers in self._formulas]
        return {stage: helpers for stage, helpers in stages if helpers}

    def formula_value(self, subject: str, role: str, value: Sql) -> Sql:
        """In the first stage that comes after all the values that it reads."""
        depth = max((self._depths.get(c.name, 0) for c in value.find_all(exp.Column)), default=0)
        self._formulas += [{}] * (depth == len(self._formulas))
        name = self.new_name(subject, role)
        self._formulas[depth][name], self._depths[name] = value, depth + 1
        return named(name)

    def helper(
        self, stage: Stage, subject: str | tuple[str, ...], role: str, value: Callable[[], Sql]
    ) -> Sql:
        """A value that is written when it is first asked for, so unused ones cost nothing."""
        if (stage, subject, role) not in self._names:
            words = subject if isinstance(subject, str) else " ".join(subject)
            name = self._names[stage, subject, role] = self.new_name(words, role)
            self._stages[stage][name] = value()
        return named(self._names[stage, subject, role])

    def last_stage(self, comment: str) -> LastStage:
        self._stages[stage := LastStage(comment)] = {}
        return stage

    def add(self, stage: Stage | LastStage, subject: str, role: str, value: Sql) -> Sql:
        name = self.new_name(subject, role)
        self._stages[stage][name] = value
        return named(name)

    def new_name(self, subject: str, role: str = "") -> str:
        """One that needs no quotes: `karar_yas_points` for the points of `Yaş`."""
        letters = unicodedata.normalize("NFD", fold_case(subject)).encode("ascii", "ignore")
        words = re.findall("[a-z0-9]+", f"karar {letters.decode()[:_NAME_LENGTH]} {role}")
        names = ("_".join([*words, str(k)] if k > 1 else words) for k in count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def named(name: str) -> Sql:
    return exp.Column(this=exp.to_identifier(name))
