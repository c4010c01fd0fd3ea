"""The table among the rows of a text file or a worksheet: its header, and the rows below it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from refboost._base import Array, Ints
from refboost.inputs.cells import cells_of, tidy
from refboost.inputs.kinds import learn
from refboost.inputs.levels import folded, level_name
from refboost.inputs.limits import MAX_ROWS, MAX_TABLE_CELLS, require_within
from refboost.inputs.numerals import numeral_of

Row: TypeAlias = tuple[int, list[Any]]  # its line, from 1, and its cells
TOP_ROWS = 100  # how far down the header may be
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale")


class Layout(NamedTuple):
    """What the options and the model say of a file."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    no_header: bool = False
    names: frozenset[str] = frozenset()  # expected in the header, and folded
    # If no names are expected, a first row that holds a number or one of these is data.
    levels: frozenset[str] | None = None


class Grid(NamedTuple):
    names: list[str]
    cells: Array
    lines: Ints
    separator: str
    notes: tuple[str, ...] = ()  # on rows that were left out


def names_in(cells: Sequence[Any], layout: Layout) -> int:
    return len(layout.names.intersection(folded(level_name(cell)) for cell in cells))


def names_found(rows: Sequence[Row], layout: Layout) -> int:
    return max((names_in(cells, layout) for _, cells in rows[:TOP_ROWS]), default=0)


def grid_of(rows: Iterable[Row], layout: Layout, separator: str, cell_type: Any) -> Grid:
    """Spec: FILE-HEADER"""
    blank: list[int] = []

    def filled() -> Iterator[Row]:
        for row in rows:
            if _span(row[1]):
                yield row
            elif row[1]:
                blank.append(row[0])

    grid = _table(filled(), layout, separator, cell_type)
    first = grid.lines[0] - 1 if len(grid.lines) else 0
    if blank := [line for line in blank if line >= first]:  # a user may count on their predictions
        grid = grid._replace(notes=(*grid.notes, _left_out(blank, "empty row")))
    if _ends_in_totals(grid):
        notes = (*grid.notes, f"Left out line {grid.lines[-1]}, which holds totals.")
        return grid._replace(cells=grid.cells[:-1], lines=grid.lines[:-1], notes=notes)
    return grid


def _left_out(lines: list[int], what: str) -> str:
    return f"Left out {len(lines):,} {what}{'s' * (len(lines) > 1)}, from line {lines[0]}."


def _table(filled: Iterator[Row], layout: Layout, separator: str, cell_type: Any) -> Grid:
    if not (top := list(islice(filled, TOP_ROWS))):
        raise ValueError("It is empty.")
    at = _header(top, layout)
    header = top[at][1]
    if layout.no_header or _is_data(header, layout):
        numbers = [str(j + 1) for j in range(len(header))]
        return _body(numbers, chain(top[at:], filled), separator, cell_type)
    names, below = [tidy(level_name(cell)) for cell in header], top[at + 1 :]
    if _has_row_names(names, below, separator):
        names = ["", *names]
    grid = _body(names, chain(below, filled), separator, cell_type)
    # Files that were joined repeat their header.
    rows = np.flatnonzero(grid.cells[:, 0] == header[0]).tolist() if len(header) > 1 else []
    if not (again := [row for row in rows if grid.cells[row].tolist() == header]):
        return grid
    note = _left_out(grid.lines[again].tolist(), "repeated header")
    cells, lines = np.delete(grid.cells, again, axis=0), np.delete(grid.lines, again)
    return grid._replace(cells=cells, lines=lines, notes=(note,))


def _span(cells: Sequence[Any]) -> int:
    """The number of cells, but for the empty ones at the end."""
    span = len(cells)
    while span and isinstance(cells[span - 1], str) and not cells[span - 1].strip():
        span -= 1
    return span


def _has_number(cells: Sequence[Any]) -> bool:
    numerals = (numeral_of(tidy(level_name(cell))) for cell in cells)
    return any(numeral and numeral.digits and numeral.is_amount for numeral in numerals)


def _is_data(first: Sequence[Any], layout: Layout) -> bool:
    if layout.levels is None:
        return False
    return _has_number(first) or any(level_name(cell).strip() in layout.levels for cell in first)


def _header(top: Sequence[Row], layout: Layout) -> int:
    """The row with the most of the expected names, if only titles stand above it."""
    spans, best, at = [_span(cells) for _, cells in top], (0, False), 0
    for i, (_, cells) in enumerate(top if layout.names else ()):
        if (score := (names_in(cells, layout), spans[i] > 1)) > best:
            best, at = score, i
        if best == (len(layout.names), True):
            break
    if best[0] > 1 or (best[0] and all(_is_title(top, i, at) for i in range(at))):
        return at
    width = Counter(spans).most_common(1)[0][0]

    def is_in_table(i: int) -> bool:
        """A row of data whose last cells are empty is not to be taken for a title."""
        cells = top[i][1]
        is_data = len(cells) >= width and (layout.no_header or _has_number(cells))
        return 2 * spans[i] > width or is_data

    return next(filter(is_in_table, range(len(top))))


def _is_title(top: Sequence[Row], i: int, header: int) -> bool:
    (line, cells), width = top[i], _span(top[header][1])
    if _span(cells) >= max(2, width - 1) and _has_number(top[header][1]):
        return False  # this is the header, and the other is a row of data that holds a name
    is_set_apart = top[header][0] - line > header - i or str(cells[0]).startswith("#")
    return _span(cells) < width or is_set_apart


def _has_row_names(names: list[str], below: Sequence[Row], separator: str) -> bool:
    """R writes them first, with no heading. With commas, the extra cell may be a decimal's."""
    if not below or any(len(cells) != len(names) + 1 for _, cells in below):
        return False
    firsts = [cells[0] for _, cells in below]
    is_counted = firsts == [str(i + 1) for i in range(len(firsts))] and len(firsts) > 3
    is_sure = separator != "," or is_counted or not _has_number(firsts)
    has_last = any(_span(cells) > len(names) for _, cells in below)
    return is_sure and has_last and len(set(firsts)) == len(firsts)


def _body(names: list[str], rows: Iterator[Row], separator: str, cell_type: Any) -> Grid:
    width, least = len(names), _span(names)
    blocks, lines = [np.empty((0, width), cell_type)], list[int]()
    while some := list(islice(rows, max(1, 2**16 // width))):
        for line, cells in some:
            if len(cells) != width:
                if len(cells) < least or _span(cells) > width:
                    raise ValueError(
                        f"Line {line} has {len(cells)} cell{'s' * (len(cells) > 1)} but the table "
                        f"has {width}. Give every row every column, put cells that hold the "
                        "separator in quotes, or pass the right --separator."
                    )
                cells[:] = (cells + [""] * width)[:width]
        blocks.append(np.array([cells for _, cells in some], cell_type))
        lines += [line for line, _ in some]
        require_within(len(lines), MAX_ROWS, "Its rows", "Use a sample of them.")
        require_within(len(lines) * width, MAX_TABLE_CELLS, "Its cells", "Use a sample of rows.")
    return Grid(names, np.concatenate(blocks), np.array(lines, np.int64), separator)


def _ends_in_totals(grid: Grid) -> bool:
    """Whether the last row is called a total, and holds the sum of a column above it."""
    last = grid.cells[-1].tolist() if len(grid.cells) > 3 else []
    if not any(folded(level_name(cell)).rstrip(":") in _TOTALS for cell in last):
        return False
    for j in range(len(last)):
        with suppress(ValueError):
            kind, numbers = learn(cells_of(grid.cells[:, j], ""))
            is_sum = np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=1e-4, atol=0)
            if kind.kind == "number" and numbers[-1] and is_sum:
                return True
    return False
