"""pandas, polars and Arrow objects as cells, through narwhals, so that none is a dependency."""

from typing import Any

import narwhals as nw
import numpy as np

from refboost.inputs.cells import Cells, cells_of


def series_by_name(frame: Any) -> dict[str, Any]:
    try:
        table = nw.from_native(frame, eager_only=True)
    except nw.exceptions.DuplicateError as cause:
        detail = " ".join(str(cause).split())
        raise ValueError(f"X repeats a column name. {detail}. Rename the columns.") from None
    except TypeError:
        raise ValueError(
            f"X is a {type(frame).__name__}, which holds no data yet. Collect it into a data frame."
        ) from None
    named = {str(name): table.get_column(name) for name in table.columns}
    if len(named) < len(table.columns):
        raise ValueError(f"X has column names that read alike: {table.columns}. Rename them.")
    return named


def as_series(values: Any) -> Any:
    """A narwhals series, or None if the values are not a column of a data frame library."""
    found = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(found, nw.DataFrame) and len(found.columns) == 1:
        return found.get_column(found.columns[0])
    return found if isinstance(found, nw.Series) else None


def cells_of_series(series: Any, where: str) -> Cells:
    # Nulls are dropped first: with them, numpy would turn integers into floats and merge some.
    null = np.asarray(series.is_null().to_numpy(), dtype=np.bool_)
    present = np.asarray((series.drop_nulls() if null.any() else series).to_numpy())
    values = np.zeros(len(null), present.dtype)
    values[~null] = present
    declared = series.dtype in (nw.Categorical, nw.Enum)
    return cells_of(values, where, null)._replace(is_categorical=declared)
