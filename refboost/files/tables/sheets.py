"""A table file as named columns of cells. Libraries parse it, and decide nothing about kinds."""

import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from refboost.extras import needs_extra
from refboost.files.tables.delimited import delimited_grid
from refboost.files.tables.grids import Grid, Layout, grid_of, names_found
from refboost.inputs.cells import Cells, Hints, cells_of
from refboost.inputs.frames import as_series, cells_of_series
from refboost.inputs.limits import MAX_ROWS, MAX_TABLE_BYTES, MAX_TABLE_CELLS, require_within

with needs_extra("tables"):
    import pyarrow
    import pyarrow.parquet
    import python_calamine

FORMATS = "refboost reads CSV and other delimited text, gzip, Parquet and Excel workbooks"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods are zip files; xls is not
_OTHER_FORMATS = {
    ".json": "JSON", ".jsonl": "JSON", ".ndjson": "JSON", ".xml": "XML", ".html": "HTML",
    ".htm": "HTML", ".arff": "ARFF", ".feather": "Arrow", ".arrow": "Arrow", ".zip": "zip",
    ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".tar": "tar", ".pdf": "PDF", ".npy": "numpy",
    ".npz": "numpy", ".pkl": "pickle", ".rds": "R", ".rda": "R", ".sav": "SPSS", ".dta": "Stata",
    ".sas7bdat": "SAS", ".sqlite": "SQLite", ".h5": "HDF5", ".numbers": "Numbers",
}  # fmt: skip


class Sheet(NamedTuple):
    names: list[str]  # "" for a column without one
    n_rows: int
    column: Callable[[int], Cells]
    notes: tuple[str, ...] = ()  # on what was left out
    options: tuple[str, ...] = ()  # of the layout, that apply to the file's format


def open_sheet(path: Path, layout: Layout, hints: Hints) -> Sheet:
    """Spec: FILE-TABLE"""
    if other := _OTHER_FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        raise ValueError(f"{path} is a {other} file, and {FORMATS}. Unpack or convert it.")
    options: tuple[str, ...]
    try:
        data = _contents(path)
        if data.startswith(b"PAR1"):
            sheet, options = _parquet(data, layout, hints), ()
        elif data.startswith(_WORKBOOKS):
            sheet, options = _of_grid(_workbook(data, layout), hints), ("sheet", "no_header")
        else:
            sheet = _of_grid(delimited_grid(data, layout), hints)
            options = ("encoding", "separator", "no_header")
    except (
        gzip.BadGzipFile, zlib.error, EOFError, pyarrow.ArrowException,
        python_calamine.CalamineError,
    ) as cause:  # fmt: skip
        raise ValueError(f"{path} is damaged or of another format ({cause}). {FORMATS}.") from None
    except ValueError as cause:
        raise ValueError(f"{path}: {cause}") from None
    if sheet.n_rows == 0:
        raise ValueError(f"{path} has no rows below its header. If it has none, pass --no-header.")
    return sheet._replace(options=options)


def _contents(path: Path) -> bytes:
    data, remedy = bytearray(), "Split the file, or use a sample of its rows."
    require_within(path.stat().st_size, MAX_TABLE_BYTES, "Its bytes", remedy)
    with path.open("rb") as file:
        source = gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file  # noqa: SIM115
        while block := source.read(2**24):
            data += block
            require_within(len(data), MAX_TABLE_BYTES, "Its bytes", remedy)
    return bytes(data)


def _of_grid(grid: Grid, hints: Hints) -> Sheet:
    hints = hints._replace(separator=grid.separator)

    def column(j: int) -> Cells:
        cells = cells_of(grid.cells[:, j], f"Column {grid.names[j]!r}")
        return cells._replace(lines=grid.lines, hints=hints)

    return Sheet(grid.names, len(grid.lines), column, grid.notes)


def _parquet(data: bytes, layout: Layout, hints: Hints) -> Sheet:
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    n_rows, remedy = file.metadata.num_rows, "Use a sample of the rows."
    require_within(n_rows, MAX_ROWS, "Its rows", remedy)
    require_within(n_rows * file.metadata.num_columns, MAX_TABLE_CELLS, "Its cells", remedy)
    table = file.read()
    # pandas stores an unnamed index under this name, and notes its categoricals of numbers apart.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    noted = (table.schema.pandas_metadata or {}).get("columns", ())
    declared = {each.get("field_name") for each in noted if each["pandas_type"] == "categorical"}

    def column(j: int) -> Cells:
        cells = cells_of_series(as_series(table.column(j)), f"Column {names[j]!r}")
        is_categorical = cells.is_categorical or table.field(j).name in declared
        return cells._replace(is_categorical=is_categorical, hints=hints)

    return Sheet([name.strip() for name in names], n_rows, column)


def _workbook(data: bytes, layout: Layout) -> Grid:
    book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    listed = ", ".join(map(repr, book.sheet_names))
    if layout.sheet is not None and layout.sheet not in book.sheet_names:
        raise ValueError(f"No sheet is named {layout.sheet!r}. Pass one of {listed} as --sheet.")
    sheets = [
        list(enumerate(book.get_sheet_by_name(name).to_python(skip_empty_area=False), start=1))
        for name in (book.sheet_names if layout.sheet is None else [layout.sheet])
    ]
    scores = [(names_found(rows, layout), bool(rows)) for rows in sheets]
    if scores.count(max(scores)) > 1 and max(scores)[1]:
        raise ValueError(f"More than one sheet could be meant. Pass one of {listed} as --sheet.")
    return grid_of(sheets[scores.index(max(scores))], layout, "", object)
