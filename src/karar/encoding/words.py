"""Split texts into words: runs of two or more letters or digits, as in scikit-learn."""

from typing import Any

import numpy as np
from scipy import sparse

from karar.columns.labels import fold_case
from karar.frames.adapters import Factor
from karar.numerics.arrays import Flags, Floats, Ints
from karar.numerics.codes import tally
from karar.numerics.jit import kernel


class WordWeights(dict[str, float]):
    def __add__(self, other: "WordWeights") -> "WordWeights":
        return WordWeights(self | {word: x + self.get(word, 0) for word, x in other.items()})


def word_counts(factor: Factor) -> tuple[list[str], Any]:
    """The words that occur, and values × words, with a last, empty row for the code −1."""
    whole = fold_case("\0".join([*(str(text).replace("\0", " ") for text in factor.values), ""]))
    letters = np.frombuffer(whole.encode("utf-32-le", "surrogatepass"), np.int32)
    is_letter = np.zeros(letters.max(initial=0) + 1, bool)
    is_letter[letters] = True
    for code in np.flatnonzero(is_letter).tolist():
        is_letter[code] = chr(code).isalnum() or chr(code) == "_"
    ends = np.append(np.flatnonzero(letters == 0) + 1, len(letters))
    words, firsts, counted = _numbered(letters, is_letter, ends)
    shape = (len(ends), len(firsts))
    found = [whole[start:end] for start, end in firsts.tolist()]
    return found, sparse.csr_array((np.ones(len(words)), words, counted), shape)


def word_weights(factor: Factor, weights: Floats | None) -> WordWeights:
    found, counts = factor.memo("words", word_counts)
    totals = np.append(tally(factor.codes, weights, len(factor.values))[:-1], 0) @ counts
    return WordWeights({word: x for word, x in zip(found, totals.tolist(), strict=True) if x})


@kernel
def _numbered(letters: Ints, is_letter: Flags, ends: Ints) -> tuple[Ints, Ints, Ints]:
    """Each word's number, each number's first span, and the count of words before each text.

    Words are numbered in a hash table with linear probing, which is never over half full.
    """
    most, size = len(letters) // 3 + 1, 2
    while size < 2 * most:
        size *= 2
    slots, words = np.zeros(size, np.int32), np.empty(most, np.int32)
    firsts, counted = np.empty((most, 2), np.int64), np.zeros(len(ends) + 1, np.int64)
    distinct = count = start = digest = 0
    for text in range(len(ends)):
        for at in range(start, ends[text]):
            if is_letter[letters[at]]:
                digest = (digest * 1_000_003 + letters[at]) & 0xFFFFFFFFFF
                continue
            if at - start >= 2:
                slot = (digest ^ digest >> 17) & (size - 1)
                while slots[slot]:
                    first, last = firsts[slots[slot] - 1, 0], firsts[slots[slot] - 1, 1]
                    k = 0
                    while (
                        last - first == at - start > k and letters[first + k] == letters[start + k]
                    ):
                        k += 1
                    if k == at - start:
                        break
                    slot = (slot + 1) & (size - 1)
                if not slots[slot]:
                    firsts[distinct, 0], firsts[distinct, 1] = start, at
                    distinct += 1
                    slots[slot] = distinct
                words[count] = slots[slot] - 1
                count += 1
            start, digest = at + 1, 0
        counted[text + 1] = count
    return words[:count], firsts[:distinct], counted
