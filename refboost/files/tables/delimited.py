"""Delimited text as rows. CleverCSV finds the dialect, and the csv module parses it."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from refboost.extras import needs_extra
from refboost.files.tables.grids import TOP_ROWS, Grid, Layout, Row, grid_of, names_in

with needs_extra("tables"):
    import clevercsv

SEPARATORS = (",", ";", "\t", "|", " ")
ONE_COLUMN = "\x1f"  # a separator that tables do not hold
SAMPLE = 20_000  # characters for the dialect's detection


class QuoteError(ValueError):
    pass


def delimited_grid(data: bytes, layout: Layout) -> Grid:
    """Spec: FILE-TABLE"""
    lines = _lines(data, layout.encoding)
    dialect = _dialect(lines, layout)
    separator, text = dialect["delimiter"], np.dtypes.StringDType()
    if separator == " ":  # runs of spaces line the columns up
        lines = [line.strip(" \n") + "\n" for line in lines]
    try:
        return grid_of(_rows(lines, dialect), layout, separator, text)
    except QuoteError:
        if separator != "\t":
            raise
    # By its registered definition, a file of tab-separated values has no quoting.
    return grid_of(_rows(lines, dialect | {"quoting": csv.QUOTE_NONE}), layout, separator, text)


def _lines(data: bytes, encoding: str | None) -> list[str]:
    name = encoding or json.detect_encoding(data)
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), name).readlines()
    except LookupError:
        raise ValueError(f"--encoding is {name!r}. Name one such as cp1252 or utf-16.") from None
    except UnicodeError:
        lines = ["\0"]
    damaged = next((i for i, line in enumerate(lines) if "\0" in line), None)
    if damaged:
        raise ValueError(f"Line {damaged + 1} holds a NUL, which no text does. Remove it.")
    if damaged == 0:
        raise ValueError(
            f"It is not {name.removesuffix('-sig')} text, Parquet or a workbook. If it is text, "
            "pass its --encoding, such as cp1252. If it has another format, convert it to CSV."
        )
    if lines and lines[0].startswith("```") and lines[-1].strip() == "```":  # copied from Markdown
        lines[0] = lines[-1] = "\n"
    # A byte-order mark stays where an encoding was named, or files were joined.
    return [line.removeprefix("\ufeff") for line in lines]


def _dialect(lines: list[str], layout: Layout) -> dict[str, Any]:
    """Only a separator that parts the expected names is possible. Among those, CleverCSV picks."""
    start, fitting = _parting_names(lines, layout)
    possible = list(SEPARATORS) if fitting is None else fitting
    possible = [layout.separator] if layout.separator else possible or [ONE_COLUMN]
    sample = "".join(filter(str.strip, lines[start : start + TOP_ROWS]))
    sample = sample[: sample.rfind("\n", 0, SAMPLE) + 1 or SAMPLE]
    detected = clevercsv.Detector().detect(sample, delimiters=possible) if sample else None
    separator = possible[0] if len(possible) == 1 else detected and detected.delimiter
    return {
        "delimiter": separator or (ONE_COLUMN if fitting is None else possible[0]),
        "quotechar": "'" if detected and detected.quotechar == "'" else '"',
        "escapechar": "\\"
        if detected and detected.escapechar == "\\" and '\\"' in sample
        else None,
        "skipinitialspace": True,
    }


def _parting_names(lines: list[str], layout: Layout) -> tuple[int, list[str] | None]:
    """The line with the most of the expected names, and the separators under which it has them.

    They are none if the line is one name, and None if no line has a name.
    """
    best, start, fitting = (0, True), 0, None
    filled = (i for i, line in enumerate(lines) if line.strip() and layout.names)
    for i in islice(filled, TOP_ROWS):
        # Spaces part the cells only of a line that has no other separator.
        rivals = [each for each in SEPARATORS[:-1] if each in lines[i]] or [",", " "]
        parted = {
            each: _cells(lines[i], each) for each in filter(None, [*rivals, layout.separator])
        }
        scores = {each: (names_in(cells, layout), len(cells) > 1) for each, cells in parted.items()}
        scores[ONE_COLUMN] = names_in(_cells(lines[i], ONE_COLUMN), layout), False
        if max(scores.values()) > best:
            best, start = max(scores.values()), i
            fitting = [each for each, score in scores.items() if score == best and best[1]]
        if best == (len(layout.names), True):
            break
    return start, fitting


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        cells = next(csv.reader([line.strip("\n ")], delimiter=separator, skipinitialspace=True))
        return [cell.strip("' ") for cell in cells]
    return []


def _rows(lines: list[str], dialect: dict[str, Any]) -> Iterator[Row]:
    """Each row with its line. A stray quote does no harm unless it swallows the lines below."""
    csv.field_size_limit(2**24)
    reader, done = csv.reader(lines, **dialect), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:
                next(csv.reader(lines[done : reader.line_num], strict=True, **dialect))
            yield done + 1, cells
            done = reader.line_num
    except csv.Error:
        raise QuoteError(
            f"In line {done + 1}, a quote is not closed. Close it, and double any quote in a cell."
        ) from None
