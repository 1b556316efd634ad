"""One field of many items, such as their titles, and which of them hold a string.

A word is whatever stands between spaces, so a Chinese sentence is one. Each distinct word is listed once, with the
places where it occurs, and the list's suffixes are sorted, so a part of a word is found as quickly as a whole one.
"""

import itertools
import re
import string
import time
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alice_cli.news.index.regex_literals import EDGE, Strings, fold

Array = NDArray[Any]
Mask = NDArray[np.bool_]

ROW_BITS = 16  # a place is a row and the number of a word within it, in 32 bits

_SORTED_BYTES = 4
_ROWS_AT_ONCE = 200
_LONG_RUN = 50  # of places: one this long is quicker to copy than to pick out
_WITHIN_WORD = np.isin(np.arange(256), list(f"{string.ascii_letters}{string.digits}_".encode()))
_ANSWERABLE = re.compile(rf"({EDGE}(?=[a-z0-9_]))?[^ {EDGE}]+( [^ {EDGE}]+)*((?<=[a-z0-9_]){EDGE})?")


def is_answerable(phrase: str) -> bool:
    """Whether `Words.holding` finds the lines with this very phrase, and not merely some that may have it."""
    return bool(_ANSWERABLE.fullmatch(phrase))


def arrange(lines: Iterable[str]) -> Iterator[tuple[str, Array]]:
    """The arrays that `Words` reads, one at a time, so that each can be written and let go."""
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    text, starts, occurring, places = bytearray(), array("I", [0]), array("I"), array("I")
    for row, line in enumerate(lines):
        text += line.encode() + b"\n"
        starts.append(len(text))
        words = fold(line).split()
        occurring.extend(map(numbers.__getitem__, words))
        places.extend(range(row << ROW_BITS, (row << ROW_BITS) + len(words)))
    yield "text", np.frombuffer(text, np.uint8)
    yield "line_starts", np.asarray(starts)
    listed = np.frombuffer(f" {' '.join(numbers)} ".encode() + b"\n" * _SORTED_BYTES, np.uint8)
    del text, numbers
    yield "place_starts", np.concatenate([[0], np.bincount(occurring).cumsum()]).astype(np.uint32)
    yield "places", _ordered_by(np.asarray(occurring), np.asarray(places))
    del occurring, places
    yield "listed", listed
    yield "word_starts", np.flatnonzero(listed == ord(" ")).astype(np.uint32)
    characters = np.flatnonzero(listed[:-_SORTED_BYTES] & 0xC0 != 0x80).astype(np.uint32)
    heads = np.ndarray(len(listed) - _SORTED_BYTES, ">u4", listed, strides=(1,))
    yield "suffixes", _ordered_by(heads[characters], characters)


def _ordered_by(keys: Array, values: Array) -> Array:
    pairs = np.empty((len(keys), 2), "<u4")
    pairs[:, 0], pairs[:, 1] = values, keys
    pairs.view("<u8").reshape(-1).sort()
    return pairs[:, 0].copy()


class Words:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._text, self._line_starts = arrays["text"].data, arrays["line_starts"]
        self._listed, self._word_starts = arrays["listed"], arrays["word_starts"]
        self._places, self._place_starts = arrays["places"], arrays["place_starts"]
        self._suffixes = arrays["suffixes"]
        self._rows = len(self._line_starts) - 1

    def listed(self) -> list[str]:
        return self._listed.tobytes().decode().split()

    def having(self, words: Iterable[str]) -> Mask:
        """The rows with any of these whole words."""
        return self._rows_of(self._places_of(self._words_with(f" {fold(word)} ")) for word in words)

    def holding(self, phrases: Strings) -> Mask:
        """The rows with any of these folded phrases, which may start and end inside words."""
        return self._rows_of(map(self._phrase, phrases))

    def passing(self, test: Callable[[memoryview], object], among: Mask, until: float) -> Mask:
        """Read the rows one by one. Raises TimeoutError once the monotonic clock passes `until`."""
        rows, passed = np.flatnonzero(among), np.zeros(self._rows, bool)
        spans = map(slice, self._line_starts[rows].tolist(), (self._line_starts[rows + 1] - 1).tolist())
        verdicts = map(bool, map(test, map(self._text.__getitem__, spans)))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            if time.monotonic() > until:
                raise TimeoutError
            some = rows[start : start + _ROWS_AT_ONCE]
            passed[some] = np.fromiter(verdicts, bool, len(some))
        return passed

    def _rows_of(self, places: Iterable[Array]) -> Mask:
        rows = np.zeros(self._rows, bool)
        for some in places:
            rows[some >> ROW_BITS] = True
        return rows

    def _phrase(self, phrase: str) -> Array:
        found = []
        for piece in phrase.replace(" ", " \n ").split("\n"):
            words = self._words_with(piece)
            if not len(words):
                return words
            found.append(words)
        places = [self._places_of(words) for words in found]
        if len(places) == 1:
            return places[0]
        for distance_from_end, some in enumerate(reversed(places)):
            some += distance_from_end
        rarest = min(places, key=len)
        rows = self._rows_of([rarest]) if 4 * len(rarest) < max(map(len, places)) else None
        ends: Array = np.concatenate([some if rows is None else some[rows[some >> ROW_BITS]] for some in places])
        ends.sort()  # the phrase ends where every one of its words says that it would
        others = len(places) - 1
        return np.extract(ends[others:] == ends[:-others], ends[others:])

    def _words_with(self, piece: str) -> Array:
        needle, listed, suffixes = piece.strip(EDGE).encode(), self._listed, self._suffixes.data
        head, raw = needle[:_SORTED_BYTES], listed.data

        def head_at(start: int) -> bytes:
            return raw[start : start + len(head)].tobytes()

        low = bisect_left(suffixes, head, key=head_at)
        starts = self._suffixes[low : bisect_right(suffixes, head, low, key=head_at)]
        for step in range(len(head), len(needle)):
            if not len(starts):
                return starts
            starts = starts[listed.take(starts + step, mode="clip") == needle[step]]
        if piece.startswith(EDGE):
            starts = starts[~_WITHIN_WORD[listed[starts - 1]]]
        if piece.endswith(EDGE):
            starts = starts[~_WITHIN_WORD[listed[starts + len(needle)]]]
        words = self._word_starts.searchsorted(np.sort(starts), "right") - 1
        return words[np.concatenate([[True], words[1:] != words[:-1]])] if len(words) > 1 else words

    def _places_of(self, words: Array) -> Array:
        starts, ends = self._place_starts[words], self._place_starts[words + 1]
        counts = (ends - starts).astype(np.int64)
        if counts.sum() > _LONG_RUN * len(words):
            return np.concatenate([self._places[span] for span in map(slice, starts.tolist(), ends.tolist())])
        places: Array = self._places[np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())]
        return places
