"""Decide what each column is, from its survey and from what the codebook already says."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec import structs

from karar.columns.codebook import Codebook, Entry
from karar.columns.conventions import absent_level
from karar.columns.decimal_marks import Marks, proofs
from karar.columns.identifiers import (
    is_identifier,
    named_like_category,
    named_like_identifier,
    named_like_label,
    numbers_the_rows,
)
from karar.columns.inferred_type import FEW_VALUES, InferredType, are_named_codes, infer_type
from karar.columns.integers import Integers
from karar.columns.labels import label_text
from karar.columns.level_order import as_listed
from karar.columns.matching import Matcher
from karar.columns.measures import Measure, with_annotated_numbers
from karar.columns.missing_words import is_blank, is_missing_word
from karar.columns.periods import are_periods
from karar.columns.spellings import usual_spellings
from karar.columns.statistics import ColumnStatistics, statistics_of
from karar.columns.tick_boxes import (
    SEPARATORS,
    answer_column,
    are_tick_boxes,
    separator_of,
    usual_answers,
)
from karar.columns.units import DATE, DAYS, sizes
from karar.encoding.blueprint import InputColumn
from karar.encoding.columns import Category, Number, Text
from karar.encoding.survey import Survey, Tally
from karar.encoding.words import WordWeights
from karar.frames.adapters import ColumnType, Kind
from karar.limits import MAX_LEVELS, MAX_WORDS
from karar.messages import KararError, note
from karar.messages.codebook import NotInOrder, PeriodsSkipped, TextReadAsNumbers, TickBoxesRead
from karar.messages.encoding import (
    ColumnsSkipped,
    DatesSkipped,
    IdentifierGuessed,
    IdentifiersSkipped,
    NotALevel,
    NumbersAsLevels,
    NumbersInText,
)
from karar.messages.tables import CodesRead, StrayWords, WordsForNumbers

_FIRST_CELLS = 200  # settle that a column of many distinct cells holds no numbers
# An absent level with fewer rows and a smaller share would make every odds ratio imprecise.
_REFERENCE_ROWS, _REFERENCE_SHARE = 5, 0.02
_KINDS = {
    InferredType.NUMBERS: Kind.FLOAT,
    InferredType.DURATIONS: Kind.FLOAT,
    InferredType.DATES: Kind.DATE,
    InferredType.TIMES: Kind.DATE,
    InferredType.TRUTHS: Kind.CATEGORY,
}


def infer_inputs(
    survey: Survey, schema: Mapping[str, ColumnType], book: Codebook, asked: Collection[str]
) -> tuple[list[InputColumn], Codebook]:
    """The features, and the codebook with what was found. Those `asked` for are always used."""
    inputs: list[InputColumn] = []
    skipped: defaultdict[Any, list[str]] = defaultdict(list)
    texts, entries = _TextColumns(survey, schema, book), dict[str, Entry]()
    for name, (kind, order, unit) in schema.items():
        found, entry = survey.columns.get(name), book[name]
        if kind is Kind.FLOAT and found is None and unit is None:  # no name or count says more
            inputs.append(Number(name))
            continue
        is_wanted = name in asked or entry.kind in ("number", "category")
        if isinstance(found, Tally) and _has_tick_boxes(name, kind, found, entry):
            entries[name] = entry = _with_answers(found, entry)
            for answer in entry.levels or ():
                inputs.append(Number(column := answer_column(name, answer)))
                label = entry.label and f"{entry.label}: {answer}"
                entries[column] = Entry(label=label).overruled_by(book[column])
            continue
        is_open = kind is Kind.STRING and not is_wanted and not entry.order
        if is_open and isinstance(found, Tally) and (period := _period_in(found)):
            note(PeriodsSkipped(column=name, value=period))
            entries[name] = structs.replace(entry, kind="date")
            continue
        if name in texts.inferred_types:
            kind, entry = texts.meaning(name)
            found = found if kind in (Kind.STRING, Kind.CATEGORY) else None
        if isinstance(found, WordWeights):
            inputs.append(Text(name, _vocabulary(found.by_word())))
        elif kind is Kind.OTHER:
            skipped[ColumnsSkipped].append(name)
        elif kind is Kind.DATE and not is_wanted:
            skipped[DatesSkipped].append(name)
        elif not is_wanted and _names_rows(
            name, kind, found, texts.column_statistics.get(name), survey
        ):
            counts = survey.columns[name]
            is_code = named_like_category(name) and counts.distinct < counts.filled
            if named_like_identifier(name) and not is_code:
                skipped[IdentifiersSkipped].append(name)
            else:
                fields = {"distinct": counts.distinct, "rows": counts.filled}
                note(
                    IdentifierGuessed(column=name, holds_numbers=kind is not Kind.STRING, **fields)
                )
        elif isinstance(found, Tally) and entry.kind != "number":
            inputs.append(category_of(name, found, entry, order))
        else:
            inputs.append(Number(name))
            is_stated = unit and entry.unit and sizes(unit, entry.unit)
            entry = structs.replace(entry, unit=unit) if unit and not is_stated else entry
        entries |= {name: entry} if entry != book[name] else {}
    texts.note_numbers([column.name for column in inputs if isinstance(column, Number)])
    for message, names in skipped.items():
        note(message(columns=names))
    return inputs, book.overruled_by(entries)


def named_codes(survey: Survey, book: Codebook) -> dict[str, Entry]:
    """The columns of whole numbers that a file's reader would take for categories."""
    names = [
        name
        for name, found in survey.columns.items()
        if isinstance(found, Integers)
        and book[name].kind is None
        and are_named_codes(name, found)
        and not numbers_the_rows(name, found)
    ]
    for name in (name for name in names if not book[name].recode):
        note(CodesRead(column=name))
    return dict.fromkeys(names, Entry(kind="category"))


def _has_tick_boxes(name: str, kind: Kind, found: Tally, entry: Entry) -> bool:
    if entry.kind or entry.order or kind is not Kind.STRING:
        return entry.kind == "answers"
    if found.overflows or not any(
        mark in str(cell) for cell in found.weights for mark in SEPARATORS
    ):
        return False
    if is_listed := are_tick_boxes(cells := _by_text(found, entry)):
        lists = (cell for cell in cells if separator_of(cells) in cell)
        note(TickBoxesRead(column=name, value=min(lists, key=lambda cell: (-cells[cell], cell))))
    return is_listed


def _with_answers(found: Tally, entry: Entry) -> Entry:
    cells = _by_text(found, entry)
    separator = entry.separator or separator_of(cells)
    known = Matcher(entry.levels or [])
    new = [answer for answer in usual_answers(cells, separator) if known.position(answer) is None]
    answers = [*(entry.levels or ()), *new]
    return structs.replace(entry, kind="answers", separator=separator, levels=answers)


def _period_in(found: Tally) -> str | None:
    """A cell of a column that holds periods."""
    cells = (text for text in map(label_text, found.weights) if not is_missing_word(text))
    first = next(cells, "")
    rest = list(cells) if are_periods([first]) else [""]
    return min([first, *rest]) if are_periods([first, *rest]) else None


class _TextColumns:
    """A frame's columns of text, judged by the rules for a file's."""

    def __init__(self, survey: Survey, schema: Mapping[str, ColumnType], book: Codebook) -> None:
        self.book = book
        self.column_statistics = {
            name: _statistics(name, found, book[name])
            for name, found in survey.columns.items()
            if schema[name].kind is Kind.STRING
            and isinstance(found, Tally)
            and book[name].kind not in ("category", "answers")
            and not book[name].order
        }
        self.inferred_types = {
            name: infer_type(name, statistics, declared_text=True, unit=book[name].unit)
            for name, statistics in self.column_statistics.items()
        }
        numbers = (n for n, v in self.inferred_types.items() if v is InferredType.NUMBERS)
        shown = (proofs(self.column_statistics[n]) for n in numbers if not named_like_label(n))
        self.proven = frozenset[str]().union(*shown)

    def note_numbers(self, numeric: list[str]) -> None:
        read = [n for n in numeric if n in self.column_statistics and self.book[n].kind != "number"]
        for name in read:
            if missing_words := sorted(
                filter(str.strip, self.column_statistics[name].missing_words)
            ):
                note(NumbersInText(column=name, gaps=missing_words))
        if others := [
            name
            for name in read
            if not any(map(str.strip, self.column_statistics[name].missing_words))
        ]:
            note(TextReadAsNumbers(columns=others))

    def meaning(self, name: str) -> tuple[Kind, Entry]:
        statistics, inferred, entry = (
            self.column_statistics[name],
            self.inferred_types[name],
            self.book[name],
        )
        kind, words = (
            _KINDS.get(inferred, Kind.STRING),
            [w for w, _ in statistics.words.most_common()],
        )
        if inferred is InferredType.SPOILED_NUMBERS:
            raise StrayWords(column=name, words=words or [*statistics.examples.values()])
        if entry.kind == "number" and kind is Kind.STRING:
            if words:
                raise WordsForNumbers(column=name, words=words)
            kind, inferred = Kind.FLOAT, InferredType.NUMBERS
        if inferred is InferredType.NUMBERS:
            decimal = Marks(entry.decimal, self.proven, ",").decimal_of(name, statistics)
            entry = entry.overruled_by(Measure(name, statistics, decimal, entry).found())
            return kind, entry.overruled_by(Entry(decimal="," if decimal == "," else None))
        if kind in (Kind.FLOAT, Kind.DATE):
            return kind, structs.replace(
                entry, unit=DATE if inferred is InferredType.DATES else DAYS
            )
        many = len(statistics.spellings or ()) > FEW_VALUES and len(statistics.numerals) == 1
        if (
            inferred is InferredType.CODES
            and many
            and statistics.integer_range
            and not named_like_label(name)
        ):
            note(NumbersAsLevels(column=name))
        # NA is a label among words, but missing among codes and truths.
        missing_words = [
            word
            for word in statistics.missing_words
            if inferred is not InferredType.WORDS or is_blank(word)
        ]
        missing = [*(entry.missing or ()), *filter(str.strip, missing_words)]
        return kind, structs.replace(entry, missing=missing or entry.missing)


def _statistics(name: str, found: Tally, entry: Entry) -> ColumnStatistics:
    def of(counts: Mapping[str, int]) -> ColumnStatistics:
        return with_annotated_numbers(name, statistics_of(counts), entry)

    counts = {text: max(round(weight), 1) for text, weight in _by_text(found, entry).items()}
    if len(counts) > 2 * _FIRST_CELLS:
        first = of(dict(islice(counts.items(), _FIRST_CELLS)))
        if (
            len(first.words) > _FIRST_CELLS / 2
            and infer_type("", first, declared_text=True) is InferredType.WORDS
        ):
            return first
    return of(counts)


def _by_text(found: Tally, entry: Entry) -> Counter[str]:
    """The weight of each value as text, without those that are declared missing."""
    missing, weights = Matcher(entry.missing or []), Counter[str]()
    for value, weight in found.weights.items():
        if not entry.missing or missing.position(value) is None:
            weights[label_text(value)] += weight
    return weights


def _names_rows(
    name: str, kind: Kind, found: Any, statistics: ColumnStatistics | None, survey: Survey
) -> bool:
    ends = None
    if (
        kind is Kind.FLOAT
        and statistics
        and len(statistics.numerals) == 1
        and statistics.integer_range
    ):
        found, ends = survey.columns[name], statistics.integer_range
    if kind is Kind.CATEGORY or not (found and found.filled):
        return False
    if isinstance(found, Integers):
        return numbers_the_rows(name, found)
    return is_identifier(name, rows=found.filled, distinct=found.distinct, integer_range=ends)


def category_of(name: str, found: Tally, entry: Entry, order: Sequence[Any] | None) -> Category:
    if found.overflows:
        raise KararError(
            "{column!r} has more than {limit} different values, the limit for a category. Exclude "
            "it, group its values, or read it as words with `text=|karar.text`.",
            column=name,
            limit=MAX_LEVELS,
        )
    cells, missing = _by_text(found, entry), entry.missing or []
    if order is not None:
        weights = {text: cells[text] for text in map(label_text, order) if text in cells}
    else:
        usual, weights = usual_spellings(name, cells, entry.listed), Counter[str]()
        for cell, weight in cells.items():
            weights[usual[cell]] += weight
        weights = {level: weights[level] for level in sorted(weights, key=_natural) if level}
    levels = _in_order(name, list(weights), entry.order) if entry.order else list(weights)
    is_ordered = order is not None or bool(entry.order)
    levels = levels if is_ordered else as_listed(levels, entry.levels) or levels
    category = Category(name, levels, is_ordered, missing=missing)
    typed = {*cells, *(entry.spellings or ())}.difference(levels)
    spellings = sorted(cell for cell in typed if category.code(cell) < len(levels))
    category = structs.replace(category, spellings=spellings)
    if entry.reference is not None and (code := category.code(entry.reference)) < len(levels):
        return with_reference(category, levels[code])
    if is_ordered or not levels:
        return category
    enough = min(_REFERENCE_ROWS, _REFERENCE_SHARE * sum(weights.values()))
    absent = absent_level(levels)
    is_usable = absent is not None and weights[absent] >= enough
    first = absent if is_usable else _lowest_code(entry, weights, enough)
    return with_reference(category, first or max(levels, key=weights.__getitem__))


def _lowest_code(entry: Entry, weights: Mapping[str, float], enough: float) -> str | None:
    """Labels that a recode gave to numbers count as an SPSS file's do."""
    recode = entry.recode or {}
    if not (recode and all(map(str.isdecimal, recode)) and {*weights} <= {*recode.values()}):
        return None
    label = recode[min(recode, key=int)]
    return label if weights.get(label, 0) >= enough else None


def with_reference(category: Category, level: object) -> Category:
    """The reference is the first level."""
    code, levels = category.code(level), category.levels
    if code >= category.missing_code:
        raise NotALevel(column=category.name, level=str(level))
    moved = [levels[code], *levels[:code], *levels[code + 1 :]]
    return structs.replace(category, levels=moved, ordered=category.ordered and code == 0)


def _in_order(name: str, levels: list[str], order: list[str]) -> list[str]:
    ranks = dict(zip(levels, map(Matcher(order).position, levels), strict=True))
    if unranked := [level for level, rank in ranks.items() if rank is None]:
        raise NotInOrder(column=name, levels=unranked)
    return sorted(levels, key=lambda level: ranks[level] or 0)


def _natural(level: str) -> tuple[int, str]:
    """Whole numbers by size, so that 10 follows 9."""
    return (len(level), level) if level.isdecimal() else (MAX_LEVELS, level)


def _vocabulary(weights: dict[str, float]) -> list[str]:
    if len(weights) <= MAX_WORDS:
        return sorted(weights)
    return sorted(sorted(weights, key=lambda word: (-weights[word], word))[:MAX_WORDS])
