"""What an export must know of a level's spellings, to match cells as `columns.matching` does."""

from collections.abc import Sequence

from karar.columns.labels import INVISIBLE
from karar.columns.matching import Matcher
from karar.encoding.columns import Category
from karar.messages import Note
from karar.messages.tables import SpellingsMerged


def trained_spellings(category: Category, notes: Sequence[Note]) -> dict[int, list[str]]:
    """By a level's position, the training cells that spelled it in another way."""
    merged = (n for n in notes if isinstance(n, SpellingsMerged) and n.column == category.name)
    by_level: dict[int, list[str]] = {}
    for cell in dict.fromkeys([*category.spellings, *(s for n in merged for s in n.spellings)]):
        by_level.setdefault(category.code(cell), []).append(cell)
    return by_level


def ignores_case(label: str, matcher: Matcher) -> bool:
    """Short codes keep their case, as do levels that differ in nothing else."""
    # With an invisible character, a spelling can match neither exactly nor as a number.
    return matcher.position(label.swapcase() + INVISIBLE) == matcher.position(label)
