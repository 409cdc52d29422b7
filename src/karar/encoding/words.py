"""Split texts into words: runs of two or more letters or digits, as in scikit-learn."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from karar.columns.labels import fold_case
from karar.frames.adapters import Factor
from karar.numerics.arrays import Flags, Floats, Ints, read_only
from karar.numerics.codes import tally
from karar.numerics.jit import kernel

_CODEC = ("utf-32-le", "surrogatepass")


@dataclass(frozen=True)
class WordWeights:
    """A list of words is their code points, with a 0 after each: strings would cost more."""

    words: Ints
    weights: Floats

    def __add__(self, other: "WordWeights") -> "WordWeights":
        numbers, words = _distinct(np.append(self.words, other.words))
        return WordWeights(words, np.bincount(numbers, np.append(self.weights, other.weights)))

    def by_word(self) -> dict[str, float]:
        words = self.words.tobytes().decode(*_CODEC).split("\0")
        return {word: x for word, x in zip(words, self.weights.tolist(), strict=False) if x}


def word_list(words: Iterable[str]) -> Ints:
    return _code_points(_ended(words))


def word_counts(factor: Factor) -> tuple[Ints, Any]:
    """The list of words that occur, and values × words, with a last, empty row for the code −1."""
    letters = _code_points(fold_case(_ended(map(str, factor.values))))
    is_letter = np.zeros(letters.max(initial=0) + 1, bool)
    is_letter[letters] = True
    for code in np.flatnonzero(is_letter).tolist():
        is_letter[code] = chr(code).isalnum() or chr(code) == "_"
    numbers, words, counted = _numbered(letters, is_letter, 2)
    shape = (len(counted) - 1, numbers.max(initial=-1) + 1)
    return words, sparse.csr_array((np.ones(len(numbers)), numbers, counted), shape)


def word_weights(factor: Factor, weights: Floats | None) -> WordWeights:
    words, counts = factor.memo("words", word_counts)
    totals = np.append(tally(factor.codes, weights, len(factor.values))[:-1], 0) @ counts
    return WordWeights(words, totals)


def places_in(vocabulary: Ints, words: Ints) -> Ints:
    """The position of each word of a list in another, or −1."""
    numbers, _ = _distinct(np.append(vocabulary, words))
    known, asked = np.split(numbers, [np.count_nonzero(vocabulary == 0)])
    places = np.full(len(numbers), -1)
    places[known] = np.arange(len(known))
    return places[asked]


def _ended(texts: Iterable[str]) -> str:
    return "\0".join([*(text.replace("\0", " ") for text in texts), ""])


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode(*_CODEC), np.int32)


def _distinct(words: Ints) -> tuple[Ints, Ints]:
    """Each word's number, and the list without repeats."""
    is_letter = np.arange(words.max(initial=0) + 1) > 0
    return _numbered(read_only(words, np.int32), is_letter, 0)[:2]


@kernel
def _numbered(letters: Ints, is_letter: Flags, shortest: int) -> tuple[Ints, Ints, Ints]:
    """Each word's number, the list of distinct words, and the count of words before each text.

    Words are numbered in a hash table with linear probing, which is never over half full.
    """
    texts = most = 0
    for letter in letters:
        texts, most = texts + (letter == 0), most + (not is_letter[letter])
    size = 2
    while size < 2 * most:
        size *= 2
    slots, numbers = np.zeros(size, np.int32), np.empty(most, np.int32)
    words, starts = np.empty(len(letters), np.int32), np.zeros(most + 1, np.int64)
    counted = np.zeros(texts + 2, np.int64)
    distinct, count, text, start, digest = 0, 0, 0, 0, 0
    for at in range(len(letters)):
        if is_letter[letters[at]]:
            digest = (digest * 1_000_003 + letters[at]) & 0xFFFFFFFFFF
            continue
        length = at - start
        if length >= shortest:
            slot = (digest ^ digest >> 17) & (size - 1)
            while slots[slot]:
                first, k = starts[slots[slot] - 1], 0
                while k < length and words[first + k] == letters[start + k]:
                    k += 1
                if k == length and words[first + k] == 0:
                    break
                slot = (slot + 1) & (size - 1)
            if not slots[slot]:
                first = starts[distinct]
                for k in range(length):
                    words[first + k] = letters[start + k]
                distinct += 1
                words[first + length], starts[distinct] = 0, first + length + 1
                slots[slot] = distinct
            numbers[count] = slots[slot] - 1
            count += 1
        start, digest = at + 1, 0
        if letters[at] == 0:
            text += 1
            counted[text] = count
    counted[-1] = count
    return numbers[:count].copy(), words[: starts[distinct]].copy(), counted
