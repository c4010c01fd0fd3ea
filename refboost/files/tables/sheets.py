"""A CSV, TSV or Parquet file as named columns. DuckDB parses it, and finds the separator."""

import csv
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Array
from refboost.extras import needs_extra
from refboost.files.tables.spelling import folded
from refboost.inputs.cells import PLAIN_NUMBER
from refboost.inputs.limits import MAX_ROWS, require_within

with needs_extra("tables"):
    import duckdb

TITLE_ROWS = 100  # how far down the header may be
# The header is read as a row, since DuckDB would rename columns that differ only in case. Every
# cell stays text, and no row is a comment.
_READ_TEXT = """read_csv($path, header = false, all_varchar = true, quote = '"', escape = '"',
    comment = '', sample_size = -1, hive_partitioning = false)"""


class Sheet(NamedTuple):
    names: list[str]  # "" for a column without one
    n_rows: int
    column: Callable[[int], Array]  # text with "" for an empty cell, or Parquet's masked values
    is_text: bool


@contextmanager
def open_sheet(path: Path, expected: Collection[str], encoding: str) -> Iterator[Sheet]:
    """The rows below the header, which is the row with the most of the expected names.

    Spec: FILE-TABLE
    """
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with tempfile.TemporaryDirectory() as folder:
        settings: dict[str, Any] = offline | {"temp_directory": folder}
        with duckdb.connect(config=settings) as database:
            database.execute("set enable_progress_bar = false")
            copy = Path(folder) / "table"  # under this name, no * or ? is taken for a pattern
            try:
                if path.suffix.lower() in (".parquet", ".pq"):
                    copy.symlink_to(path.resolve(strict=True))
                    sheet = _parquet(database, copy)
                else:
                    _copy_filled_lines(path, copy, encoding)
                    sheet = _text(database, copy, expected, path)
            except duckdb.Error as cause:
                detail = str(cause).splitlines()[0].replace(str(copy), str(path))
                raise ValueError(f"{path} cannot be read as a table. {detail}") from None
            if sheet.n_rows == 0:
                raise ValueError(f"{path} has no rows below its header.")
            require_within(sheet.n_rows, MAX_ROWS, f"Rows of {path}", "Use a sample of the rows.")
            yield sheet


def _copy_filled_lines(path: Path, copy: Path, encoding: str) -> None:
    try:
        with path.open(encoding=encoding) as source, copy.open("w", encoding="utf-8") as out:
            out.writelines(line if line.strip() else "\n" for line in source)
    except (UnicodeError, LookupError) as cause:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({cause}). Save it as UTF-8 CSV, "
            "or pass its --encoding, such as cp1252 or utf-16. "
            "A Parquet file's name must end in .parquet."
        ) from None


def _parquet(database: Any, copy: Path) -> Sheet:
    where = {"path": str(copy)}
    database.execute("create table t as from read_parquet($path, hive_partitioning = false)", where)
    schema = database.execute(
        "select name, num_children from parquet_schema($path)", where
    ).fetchall()
    if nested := [name for name, n_children in schema[1:] if n_children]:
        raise ValueError(f"Column {nested[0]!r} holds lists or records. Flatten it, or remove it.")
    names = [name for name, _ in schema[1:]]
    kinds = [str(kind) for kind in database.table("t").types]

    def column(j: int) -> Array:
        cast = "::timestamp" if kinds[j] == "TIMESTAMP WITH TIME ZONE" else ""
        return np.ma.asarray(
            database.execute(f"select #{j + 1}{cast} as c from t").fetchnumpy()["c"]
        )

    # pandas stores an unnamed index under this name.
    names = ["" if name.startswith("__index_level_") else name for name in names]
    return Sheet(names, len(database.table("t")), column, is_text=False)


def _text(database: Any, copy: Path, expected: Collection[str], path: Path) -> Sheet:
    database.execute(f"create table t as from {_READ_TEXT}", {"path": str(copy)})
    whole_row = f"concat({', '.join(database.table('t').columns)})"  # DuckDB's own names
    database.execute(rf"delete from t where regexp_full_match({whole_row}, '[\s\xa0]*')")
    rows = database.execute(f"select rowid, * from t limit {TITLE_ROWS}").fetchall()
    if not rows:
        raise ValueError(f"{path} is empty.")
    cells = [[(cell or "").strip() for cell in row[1:]] for row in rows]
    wanted = {folded(name) for name in expected}
    filled = [sum(map(bool, row)) for row in cells]
    # A title has one cell, and may well be one of the names.
    found = [
        (len(wanted & set(map(folded, row))), count > 1, -i)
        for i, (row, count) in enumerate(zip(cells, filled, strict=True))
    ]
    matches, _, place = max(found)
    if not matches:
        _require_even_rows(copy, path)
        place = -next((i for i, count in enumerate(filled) if count > 1), 0)
    names, first = cells[-place], rows[-place][0] + 1
    if not expected and all(
        PLAIN_NUMBER.fullmatch(name.replace(",", ".")) for name in names if name
    ):
        names, first = [f"x{j}" for j in range(len(names))], first - 1  # there is no header
    database.execute(f"delete from t where rowid < {first}")

    def column(j: int) -> Array:
        found = database.execute(f"select coalesce(#{j + 1}, '') as c from t").fetchnumpy()["c"]
        return np.strings.strip(found.astype(np.dtypes.StringDType()))

    return Sheet(names, len(database.table("t")), column, is_text=True)


def _require_even_rows(copy: Path, path: Path) -> None:
    """Name the line that keeps DuckDB from seeing the columns. It only reports one wide column."""
    with copy.open(encoding="utf-8", newline="") as file:
        separator = max(",;\t|", key=file.read(2**16).count)
        file.seek(0)
        reader = csv.reader(file, delimiter=separator, strict=True)
        widths: list[tuple[int, int]] = []
        try:
            widths.extend((reader.line_num, len(row)) for row in reader if row)
        except csv.Error as cause:
            line = widths[-1][0] + 1 if widths else 1
            raise ValueError(
                f"{path}, line {line}: a quote is not closed properly ({cause})."
            ) from None
    usual = Counter(width for _, width in widths).most_common(1)[0][0]
    start = next((i for i, (_, width) in enumerate(widths) if 2 * width > usual), 0)
    uneven: Sequence[tuple[int, int]] = [each for each in widths[start:] if each[1] != usual]
    if uneven:
        line, width = uneven[0]
        raise ValueError(
            f"{path}, line {line}: it has {width} cells but most lines have {usual}. "
            "Give every row every column, and put cells that hold the separator in quotes."
        )
