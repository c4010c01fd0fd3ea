"""What the text in a table file's cells means."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools
from refboost.inputs.cells import Cells

MISSING = ("NA", "NaN", "nan", "NULL", "#N/A", "?")  # as R, numpy, SQL, Excel and Weka write it

_WITH_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?", re.A)
_WITH_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?", re.A)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}", re.A)
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?", re.A)
_OTHER_DATE = re.compile(
    r"(\d{1,4}[-/]\d\d?[-/]|\d\d?\.?[- ]\w{3,9}\.?,?[- ]|\w{3,9}\.? \d\d?, )\d{2,4}([T ].*)?"
)
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s*([^\W\d]{1,5}|°\w?)(/\w+)?")
_PLAIN_LABEL = re.compile(r"[-+]?(0|[1-9]\d*)?(\.\d*)?([eE][-+]?\d+)?", re.A)


class Spelling(NamedTuple):
    missing: Sequence[str] = MISSING
    decimal: str | None = None  # "." or ",", or None to tell from the numbers
    case_sensitive: bool = False


def folded(text: str) -> str:
    """What two spellings of one word have in common."""
    return unicodedata.normalize("NFKC", text).casefold().strip().removesuffix(".")


def decimal_mark(columns: Iterable[tuple[str, Array]]) -> str:
    """The mark of the whole file, unless its numbers leave a doubt.

    Spec: FILE-TABLE
    """
    commas: list[tuple[str, str]] = []
    pointed = []
    for name, text in columns:
        cells = filter(_WITH_COMMA.fullmatch, text[np.strings.find(text, ",") >= 0].tolist())
        if (first := next(cells, None)) is not None:
            clear = next((c for c in (first, *cells) if not _MAYBE_THOUSANDS.fullmatch(c)), first)
            commas.append((name, clear))
        with_point = map(str, text[np.strings.find(text, ".") >= 0])
        pointed += [
            (name, cell) for cell in [next(filter(_WITH_POINT.fullmatch, with_point), "")] if cell
        ]
    if not commas:
        return "."
    name, cell = commas[0]
    if pointed:
        raise ValueError(
            f"Column {name!r} has {cell!r} but column {pointed[0][0]!r} has {pointed[0][1]!r}. "
            "Use one decimal mark, and no thousands separators."
        )
    if all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise ValueError(
            f"Column {name!r} has {cell!r}, whose comma may mark decimals or thousands. "
            "Pass --decimal , or remove the thousands separators."
        )
    return ","


def missing_cells(text: Array, spelling: Spelling) -> Bools:
    return np.asarray(np.logical_or.reduce([text == token for token in ("", *spelling.missing)]))


def values_of(text: Array, where: str, spelling: Spelling) -> Cells:
    """Numbers, truth values or times, if the whole column is that; or else the text."""
    missing = missing_cells(text, spelling)
    filled = np.where(missing, "0", _with_points(text, spelling))
    with suppress(ValueError), np.errstate(over="ignore"):
        numbers = filled.astype(np.float64)
        # Python reads 1_0 as 10. Very large integers go on as text, to be checked for merging.
        if (np.abs(numbers) < 2.0**53).all() and (np.strings.find(filled, "_") < 0).all():
            return Cells(numbers, missing, where)
    distinct = set(text[~missing].tolist())
    if {cell.casefold() for cell in distinct} <= {"true", "false"}:
        return Cells(np.strings.lower(text) == "true", missing, where)
    if all(map(_ISO_TIME.fullmatch, distinct)):
        with suppress(ValueError):
            times = np.array(np.where(missing, "1970", text).tolist(), "datetime64[us]")
            return Cells(times, missing, where)
    if all(map(_OTHER_DATE.fullmatch, distinct)):
        raise ValueError(
            f"{where} has dates such as {min(distinct)!r}. Write 2024-01-31 or 2024-01-31 13:45."
        )
    if len(distinct) > 4 and all(map(_WITH_UNIT.fullmatch, distinct)):
        raise ValueError(
            f"{where} has numbers with a unit, such as {min(distinct)!r}. Remove the unit, or if "
            "they are codes, pass the column as --categorical."
        )
    return Cells(_with_points(text, spelling).astype(object), missing, where)


def labels_of(text: Array, where: str, spelling: Spelling) -> Cells:
    """Numbers if each is written plainly, and text otherwise, so that 007 stays 007."""
    missing = missing_cells(text, spelling)
    if (marked := missing & (text != "")).any():
        row = int(np.argmax(marked))
        raise ValueError(
            f"{where} is {text[row]!r} in row {row}, which marks a missing value. "
            "Remove that row, or if it is a label, pass --missing ''."
        )
    plain = _with_points(text, spelling)
    distinct = set(plain[~missing].tolist())
    if all(map(_PLAIN_LABEL.fullmatch, distinct)):
        with suppress(ValueError):
            kind = int if all(cell.lstrip("+-").isdigit() for cell in distinct) else float
            numbers = [kind(cell or "0") for cell in plain.tolist()]
            return Cells(np.array(numbers, dtype=object), missing, where)
    return Cells(text.astype(object), missing, where)


def require_one_case(cells: Cells, spelling: Spelling) -> None:
    if cells.values.dtype == object and not spelling.case_sensitive:
        first: dict[str, str] = {}
        for cell in dict.fromkeys(cells.values[~cells.missing].tolist()):
            if isinstance(cell, str) and first.setdefault(folded(cell), cell) != cell:
                raise ValueError(
                    f"{cells.where} has both {first[folded(cell)]!r} and {cell!r}. Spell them "
                    "alike, or if they do differ, pass --case-sensitive."
                )


def categories_of(text: Array, where: str, spelling: Spelling, known: Sequence[str] = ()) -> Cells:
    """Text as categories. One that differs from just one known category by case is that one."""
    by_case: dict[str, list[str]] = {}
    for category in () if spelling.case_sensitive else known:
        by_case.setdefault(folded(category), []).append(category)
    exact = set(known)
    same = {key: found[0] for key, found in by_case.items() if len(found) == 1}
    values = np.array(
        [cell if cell in exact else same.get(folded(cell), cell) for cell in text.tolist()],
        dtype=object,
    )
    missing = missing_cells(
        text, spelling._replace(missing=[m for m in spelling.missing if m not in known])
    )
    return Cells(values, missing, where, is_categorical=True)


def _with_points(text: Array, spelling: Spelling) -> Array:
    if spelling.decimal != ",":
        return text
    cells = [
        cell.replace(",", ".") if _WITH_COMMA.fullmatch(cell) else cell for cell in text.tolist()
    ]
    return np.array(cells, dtype=text.dtype)
