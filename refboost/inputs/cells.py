"""One column of cells: numbers, times or categories."""

import datetime
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats

PLAIN_NUMBER = re.compile(r"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)\s*", re.I | re.A)
# Such as 1,5 or 1'200 or 12% or $3: no category, but not ours to interpret.
DRESSED_NUMBER = re.compile(r"\s*[-+−(]?[$€£¥]?\s?[-−]?[.,]?\d[\d.,'’\s]*[%$€£¥]?\)?\s*")
_NUMBERS = (Real, Decimal, np.bool_)
_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


class Cells(NamedTuple):
    values: Array  # whatever stands in a missing cell is ignored
    missing: Bools
    where: str  # for messages: "X column 'age'"
    is_categorical: bool = False  # as a data frame declares


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    if cell is None or cell is np.ma.masked or type(cell).__name__ == "NAType":  # pandas.NA
        return True
    return isinstance(cell, _NUMBERS + _TIMES) and bool(cell != cell)


def cells_of(values: Array, where: str, masked: Bools | None = None) -> Cells:
    """Spec: INPUT-MISSING"""
    if values.dtype.kind in "fmM":
        missing = np.isnan(values)
    elif values.dtype.kind in "OUT":
        missing = np.fromiter(map(is_missing, values.tolist()), np.bool_, len(values))
    else:
        missing = np.zeros(len(values), np.bool_)
    return Cells(values, missing if masked is None else missing | masked, where)


def holds_categories(cells: Cells) -> bool:
    """Whether the column is declared categorical, or is text with no number in it."""
    if cells.is_categorical or cells.values.dtype.kind not in "OUTS":
        return cells.is_categorical
    present = cells.values[~cells.missing].tolist()
    return (
        bool(present)
        and all(isinstance(cell, str | bytes) for cell in present)
        and not any(_looks_like_a_number(category_name(cell)) for cell in set(present))
    )


def _looks_like_a_number(text: str) -> bool:
    return bool(PLAIN_NUMBER.fullmatch(text) or DRESSED_NUMBER.fullmatch(text))


def category_name(cell: Any) -> str:
    """One spelling for a category, whether it comes as 3, 3.0 or "3"."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def category_codes(cells: Cells, categories: Sequence[str]) -> Array:
    """Each cell's index among the categories, or −1 for one that is not among them."""
    index = {category: code for code, category in enumerate(categories)}
    codes = (index.get(category_name(cell), -1) for cell in cells.values.tolist())
    return np.fromiter(codes, np.int64, len(cells.values))


def numbers_of(cells: Cells, *, keep_distinct: bool) -> Floats:
    """The column in float64, with NaN where a cell is missing. Times become seconds.

    Spec: INPUT-NUMBERS
    """
    rows = np.flatnonzero(~cells.missing)
    exact = cells.values[rows]
    if exact.dtype.kind in "OUTS":
        exact = np.array([_number(cells, row) for row in rows.tolist()], dtype=object)
    try:
        with np.errstate(over="ignore"):
            present = _as_float64(exact)
    except (TypeError, OverflowError) as cause:
        raise ValueError(f"{cells.where} does not fit float64 ({cause}). Convert it.") from None
    if np.isinf(present).any():
        row = rows[np.argmax(np.isinf(present))]
        raise ValueError(
            f"{cells.where} is infinite in row {row} ({cells.values[row]}). "
            "Use a finite number, or NaN for a missing value."
        )
    if keep_distinct and _may_merge(exact, present):
        _require_distinct(exact, present, rows, cells.where)
    numbers = np.full(len(cells.values), np.nan)
    numbers[rows] = present
    return numbers


def _as_float64(exact: Array) -> Floats:
    if exact.dtype.kind == "c":
        raise TypeError("it holds complex numbers")
    if exact.dtype.kind == "M":
        exact = exact - np.datetime64(0, "s")
    if exact.dtype.kind == "m":
        exact = exact / np.timedelta64(1, "s")
    return exact.astype(np.float64)


def _may_merge(exact: Array, present: Floats) -> bool:
    if exact.dtype.kind in "iuO":
        return bool(np.abs(present).max(initial=0) >= 2.0**53)
    return exact.dtype.kind in "mM" or exact.dtype.itemsize > 8


def _require_distinct(exact: Array, rounded: Floats, rows: Array, where: str) -> None:
    order = np.argsort(rounded, kind="stable")
    exact, rounded, rows = exact[order], rounded[order], rows[order]
    merged = np.flatnonzero((rounded[1:] == rounded[:-1]) & (exact[1:] != exact[:-1]))
    if len(merged):
        k = merged[0]
        raise ValueError(
            f"{where} holds {exact[k]} (row {rows[k]}) and {exact[k + 1]} (row {rows[k + 1]}), "
            "which float64 cannot tell apart. Subtract an offset from the column."
        )


def _number(cells: Cells, row: int) -> Any:
    cell = cells.values[row]
    if isinstance(cell, _TIMES):
        return _seconds(cell)
    if isinstance(cell, _NUMBERS):
        return cell.item() if isinstance(cell, np.generic) else cell
    if not isinstance(cell, str | bytes):
        raise ValueError(f"{cells.where} holds {cell!r} in row {row}. Pass numbers or text.")
    text = category_name(cell)
    if PLAIN_NUMBER.fullmatch(text):
        return int(text) if text.strip().lstrip("+-").isdigit() else float(text)
    if text.strip().lower() == "nan":
        return math.nan
    raise _mixed(cells, row)


def _mixed(cells: Cells, row: int) -> ValueError:
    """Name the odd cell out: this text, or a number if most of the column is text."""
    rows = np.flatnonzero(~cells.missing)
    numeric = [r for r in rows if _looks_like_a_number(category_name(cells.values[r]))]
    problem = "must hold numbers but has the text"
    if 0 < len(numeric) < len(rows) / 2:
        row, problem = int(numeric[0]), "is mostly text but has the number"
    return ValueError(
        f"{cells.where} {problem} {category_name(cells.values[row])!r} in row {row}. Write numbers "
        "plainly and leave missing cells empty, or declare the column categorical."
    )


def _seconds(cell: Any) -> float:
    if isinstance(cell, datetime.datetime):
        return (cell if cell.tzinfo else cell.replace(tzinfo=datetime.UTC)).timestamp()
    is_span = isinstance(cell, datetime.timedelta | np.timedelta64)
    return float(_as_float64(np.array(cell, dtype="m8" if is_span else "M8")))
