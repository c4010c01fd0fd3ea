"""X as learners see it: read-only float64, stored column by column."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats, read_only
from refboost.inputs.cells import (
    Cells,
    category_codes,
    category_name,
    cells_of,
    holds_categories,
    numbers_of,
)
from refboost.inputs.columns import Columns
from refboost.inputs.limits import (
    MAX_CATEGORIES,
    MAX_FEATURES,
    MAX_ROWS,
    MAX_TABLE_CELLS,
    require_within,
)


class Table(NamedTuple):
    """Any kind of X, read one column at a time."""

    n_rows: int
    n_columns: int
    names: tuple[str, ...] | None
    column: Callable[[int], Cells]
    numeric: Array | None = None  # the whole table, where it is an array of plain numbers


def table_of(X: Any) -> Table:
    """Spec: INPUT-SHAPE"""
    if isinstance(X, Table):
        table = X
    elif hasattr(type(X), "columns"):
        table = _frame_table(X)
    else:
        table = _array_table(X)
    if table.n_rows == 0 or table.n_columns == 0:
        shape = table.n_rows, table.n_columns
        raise ValueError(f"X is empty: its shape is {shape}. Pass at least one row and column.")
    require_within(table.n_rows, MAX_ROWS, "Rows of X", "Use a sample of the rows.")
    require_within(table.n_columns, MAX_FEATURES, "Columns of X", "Select fewer columns.")
    return table


def _frame_table(X: Any) -> Table:
    from refboost.inputs.frames import cells_of_series, series_by_name

    series = series_by_name(X)
    names = tuple(series)
    return Table(
        len(X),
        len(names),
        names,
        lambda j: cells_of_series(series[names[j]], f"X column {names[j]!r}"),
    )


def _array_table(X: Any) -> Table:
    if hasattr(X, "toarray"):
        raise ValueError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    if isinstance(X, Mapping):
        raise ValueError("X is a mapping. Pass a data frame, an array or a list of rows.")
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError("X has rows of different lengths. Give each row every column.") from None
    if not isinstance(X, np.ndarray) and (
        array.dtype.kind in "US" or (array.dtype.kind == "f" and (np.abs(array) >= 2.0**53).any())
    ):
        array = np.array(X, dtype=object)  # numpy's common type would hide what each cell was
    if array.ndim != 2:
        raise ValueError(
            f"X has shape {array.shape}, not (rows, columns). "
            "Use X.reshape(-1, 1) for one column, or [X] for one row."
        )
    mask = np.ma.getmaskarray(X) if isinstance(X, np.ma.MaskedArray) else None
    plain = mask is None and array.dtype.kind in "biuf" and array.dtype.itemsize <= 8
    return Table(
        array.shape[0],
        array.shape[1],
        None,
        lambda j: cells_of(array[:, j], f"X column {j}", None if mask is None else mask[:, j]),
        array if plain else None,
    )


def learn_columns(table: Table, present: Bools | None) -> Columns:
    """Which columns are categorical, and their categories among the rows that are present.

    Spec: INPUT-CATEGORIES
    """
    found = []
    for j in range(table.n_columns if table.numeric is None else 0):
        cells = table.column(j)
        seen = ~cells.missing if present is None else present & ~cells.missing
        if holds_categories(cells):
            categories = sorted({category_name(cell) for cell in cells.values[seen].tolist()})
            remedy = "Drop the column if it is an id, or merge its rare values."
            require_within(len(categories), MAX_CATEGORIES, f"Categories in {cells.where}", remedy)
            found.append((j, tuple(categories) or ("",)))
    columns = Columns(table.n_columns, table.names, tuple(found))
    require_within(columns.n_features, MAX_FEATURES, "Features of X", "Merge rare categories.")
    return columns


def encode(table: Table, columns: Columns, *, training: bool = False) -> Floats:
    """The features of a table, whose columns are matched by name where both sides have names.

    Spec: INPUT-NUMBERS, INPUT-CATEGORIES, INPUT-NAMES
    """
    positions, categories = _positions(table, columns), dict(columns.categories)
    indicators = table.n_rows * (columns.n_features - columns.count)
    require_within(indicators, MAX_TABLE_CELLS, "Rows × categories of X", "Merge rare categories.")
    X = np.empty((table.n_rows, columns.n_features), order="F")
    if table.numeric is not None and not categories and _copy_if_plain(table.numeric, X):
        return read_only(X)
    feature = 0
    for j, position in enumerate(positions):
        cells = table.column(position)
        if j in categories:
            codes = category_codes(cells, categories[j])
            for code in range(len(categories[j])):
                X[:, feature + code] = np.where(cells.missing, np.nan, codes == code)
            feature += len(categories[j])
        else:
            X[:, feature] = numbers_of(cells, keep_distinct=training)
            feature += 1
    return read_only(X)


def features_for(columns: Columns, X: Any) -> Floats:
    """New rows, as the features that a model was trained on."""
    return encode(table_of(X), columns)


def _copy_if_plain(source: Array, X: Floats) -> bool:
    """Copy an array of numbers, unless one is so large that it needs the column-wise checks."""
    step = max(64, 2**15 // source.shape[1])  # a transposition is quick while it fits the cache
    for start in range(0, len(X), step):
        block = source[start : start + step]
        X[start : start + step] = block
        if source.dtype.kind == "f":
            if np.isinf(block).any():
                return False
        elif max(-int(block.min()), int(block.max())) >= 2**53:
            return False
    return True


def _positions(table: Table, columns: Columns) -> list[int]:
    if table.names is None or columns.names is None:
        if table.n_columns != columns.count:
            raise ValueError(
                f"X has {table.n_columns} columns but the model was fitted on {columns.count}. "
                "Pass the same columns in the same order."
            )
        return list(range(columns.count))
    position = {name: j for j, name in enumerate(table.names)}
    if absent := [name for name in columns.names if name not in position]:
        raise ValueError(
            f"X lacks {len(absent)} of the model's columns: {', '.join(map(repr, absent[:5]))}. "
            f"Add or rename them. X has {', '.join(map(repr, table.names[:10]))}."
        )
    return [position[name] for name in columns.names]
