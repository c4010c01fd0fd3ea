"""Quick ways to read a column of plain numbers, with no step in Python for each cell.

Each gives what quantities.py would, or None to leave the column to it.
"""

import re
from itertools import compress, repeat, takewhile
from typing import Any

import numpy as np

from refboost._base import Bools, Floats
from refboost.inputs import times
from refboost.inputs.cells import Cells, distinct_of
from refboost.inputs.columns import NUMBER, Column, Mark
from refboost.inputs.numerals import marks_settled, numeral_of

_WITH_MARK: dict[Mark, Column] = {".": NUMBER, ",": Column(decimal=",")}
_DIGITS_AND_SIGNS = str.maketrans("", "", "0123456789+-eE\n")
# A cell whose mark cannot be parting thousands.
_DECIMAL = re.compile(r"^(?![-+]?[1-9]\d{0,2}[.,]\d{3}$).*[.,]", re.M)


def typed_numbers(cells: Cells, *, keep_distinct: bool) -> Floats | None:
    """Of an array of numbers, truth values, times or durations."""
    values = np.where(cells.null, np.zeros((), cells.values.dtype), cells.values)
    if values.dtype.kind in "mM":
        numbers = times.seconds_of_array(values)
        is_safe = not keep_distinct or len(np.unique(numbers)) == len(np.unique(values))
    elif values.dtype.itemsize <= 8:
        numbers = values.astype(np.float64)
        is_safe = bool(np.abs(numbers).max() < (np.inf if values.dtype.kind == "f" else 2**53))
    else:
        return None
    numbers[cells.null] = np.nan
    return numbers if is_safe else None


def plain_numbers(cells: Cells, known: Column = NUMBER) -> tuple[Column, Floats] | None:
    """Of Python's own numbers, and of text with digits and a decimal mark that is not in doubt."""
    if cells.values.dtype.kind not in "OUT" or _starts_with_a_word(cells):
        return None
    values, present = _present(cells)
    types, mark = set(map(type, values)), _mark(values)
    if types == {str} and mark is not None:
        text, hints = "\n".join(values), cells.hints
        if max(map(len, values)) > 24:  # more digits than a float has
            return None
        if mark in text and not _DECIMAL.search(text):
            is_usual = hints.separator != ";" and text.count(".") == len(values)
            if mark == "," or hints.decimal or known.decimal:
                return None
            if hints.marks_shown() != {"."} and (hints.marks_shown() or not is_usual):
                return None
        values = values if mark == "." else [value.replace(",", ".") for value in values]
        mark = mark if mark in text else hints.decimal or "."
    elif not types <= {float, int, np.float64}:
        return None
    numbers = np.full(len(present), np.nan)
    try:
        numbers[present] = np.fromiter(map(float, values), np.float64, len(values))
    except (ValueError, OverflowError):
        return None
    return None if (np.abs(numbers) >= 2**53).any() else (_WITH_MARK[mark or "."], numbers)


def marks_of(cells: Cells) -> set[Mark]:
    """The decimal marks that a column of numbers cannot be read without."""
    if cells.is_categorical or cells.values.dtype.kind not in "OUTS":
        return set()
    values = _present(cells)[0]
    if (mark := _mark(values)) and max(map(str.count, values, repeat(mark))) < 2:
        return {mark} if _DECIMAL.search("\n".join(values)) else set()
    texts = [v for v in distinct_of(cells, cells.hints.markers).values if isinstance(v, str)]
    numerals = list(takewhile(bool, map(numeral_of, texts)))
    return marks_settled(filter(None, numerals)) if len(numerals) == len(texts) else set()


def _starts_with_a_word(cells: Cells) -> bool:
    first = cells.values[0]
    return isinstance(first, str) and first[:1].isalpha() and first not in cells.hints.markers


def _present(cells: Cells) -> tuple[list[Any], Bools]:
    present = ~cells.null
    values = (cells.values if present.all() else cells.values[present]).tolist()
    if set(map(type, values)) == {str}:
        values, markers = list(map(str.strip, values)), {"", *cells.hints.markers}
        if not markers.isdisjoint(values):
            filled = ~np.fromiter(map(markers.__contains__, values), np.bool_, len(values))
            values = list(compress(values, filled.tolist()))
            present[np.flatnonzero(present)] = filled
    return values, present


def _mark(values: list[Any]) -> Mark | None:
    """The only mark in text that has nothing else but digits and signs. A point if it has none."""
    if set(map(type, values)) != {str}:
        return None
    rest = "".join(values).translate(_DIGITS_AND_SIGNS)
    return "." if not rest.strip(".") else "," if not rest.strip(",") else None
