"""A table file's columns, picked by name, as X, y and weights."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from refboost._base import Floats, Ints
from refboost.files.tables import spelling as spell
from refboost.files.tables.sheets import Sheet, open_sheet
from refboost.files.tables.spelling import Spelling
from refboost.inputs.cells import Cells, cells_of, holds_categories, numbers_of
from refboost.inputs.features import Table
from refboost.models.records import Model


class Data(NamedTuple):
    X: Table
    y: Cells | None
    weights: Floats | None = None
    unnamed: int = 0  # columns that hold something but have no name, and were left out

    def rows(self, kept: Ints) -> "Data":
        def some(cells: Cells) -> Cells:
            return cells._replace(values=cells.values[kept], missing=cells.missing[kept])

        X = self.X._replace(n_rows=len(kept), column=lambda j: some(self.X.column(j)))
        return Data(
            X, self.y and some(self.y), None if self.weights is None else self.weights[kept]
        )


def read_for_fitting(
    path: Path, target: str, *, regression: bool, weight: str | None = None,
    drop: Collection[str] = (), categorical: Collection[str] = (),
    encoding: str = "utf-8-sig", spelling: Spelling = Spelling(),
) -> Data:  # fmt: skip
    """Every named column is a feature, but for the target, the weight and those dropped."""
    with open_sheet(path, [target], encoding) as sheet:
        target_at, weight_at = (
            _position(sheet, target),
            None if weight is None else _position(sheet, weight),
        )
        others = {target_at, weight_at, *(_position(sheet, name) for name in drop)}
        declared = {_position(sheet, name) for name in categorical}
        features = [j for j, name in enumerate(sheet.names) if name and j not in others]
        names = tuple(sheet.names[j] for j in features)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"{path} has more than one column named {repeated[0]!r}. Rename them.")
        numeric = [
            j for j in (*features, target_at, weight_at) if j is not None and j not in declared
        ]
        spelling = _with_decimal_mark(sheet, numeric, spelling)
        columns = [_cells(sheet, j, spelling, () if j in declared else None) for j in features]
        y = _target(sheet, target_at, spelling, regression)
        for cells in (*filter(holds_categories, columns), y):
            spell.require_one_case(cells, spelling)
        weights = None
        if weight_at is not None:
            weights = numbers_of(_cells(sheet, weight_at, spelling), keep_distinct=False)
        blank = [j for j, name in enumerate(sheet.names) if not name]
        unnamed = sum(not _cells(sheet, j, spelling, ()).missing.all() for j in blank)
        return Data(
            Table(sheet.n_rows, len(names), names, columns.__getitem__), y, weights, unnamed
        )


def read_for_model(
    path: Path, model: Model, *, with_target: bool = False, target: str | None = None,
    encoding: str = "utf-8-sig", spelling: Spelling = Spelling(),
) -> Data:  # fmt: skip
    """The model's columns, in any order. Without a name, the target is the one column left over."""
    names = model.columns.names
    with open_sheet(path, names or ([target] if target else []), encoding) as sheet:
        named = [j for j, name in enumerate(sheet.names) if name]
        target_at = None if target is None else _position(sheet, target)
        if names is None:  # it was fitted on an array, so columns go by their order
            target_at = named[-1] if with_target and target_at is None else target_at
            features = [j for j in named if j != target_at]
        else:
            features = [_position(sheet, name, taken=names) for name in names]
        if with_target and target_at is None:
            if len(rest := set(named) - set(features)) != 1:
                raise ValueError(
                    f"{path} has {len(rest)} columns besides the model's. Pass --target."
                )
            (target_at,) = rest
        known = dict(model.columns.categories)
        numeric = [j for k, j in enumerate(features) if k not in known]
        spelling = _with_decimal_mark(sheet, numeric + [target_at or 0] * with_target, spelling)
        columns = [_cells(sheet, j, spelling, known.get(k)) for k, j in enumerate(features)]
        y = None
        if with_target and target_at is not None:
            y = _target(sheet, target_at, spelling, model.classes is None)
        return Data(Table(sheet.n_rows, len(columns), names, columns.__getitem__), y)


def _position(sheet: Sheet, name: str, taken: Collection[str] = ()) -> int:
    """The column of that name, or else the only one that differs from it just by case."""
    found = [j for j, own in enumerate(sheet.names) if own == name] or [
        j
        for j, own in enumerate(sheet.names)
        if spell.folded(own) == spell.folded(name) and own not in taken
    ]
    rivals = [
        other
        for other in taken
        if spell.folded(other) == spell.folded(name) and other not in sheet.names
    ]
    if len(found) != 1 or len(rivals) > 1:
        listed = ", ".join(map(repr, sheet.names[:20])) + ", ..." * (len(sheet.names) > 20)
        problem = "No column is" if len(found) < 2 else f"{len(found)} columns are"
        raise ValueError(f"{problem} named {name!r}. The file's header has {listed}.")
    return found[0]


def _with_decimal_mark(sheet: Sheet, numeric: Sequence[int], spelling: Spelling) -> Spelling:
    if spelling.decimal or not sheet.is_text:
        return spelling
    columns = ((sheet.names[j], sheet.column(j)) for j in numeric)
    return spelling._replace(decimal=spell.decimal_mark(columns))


def _cells(
    sheet: Sheet, j: int, spelling: Spelling, categories: Sequence[str] | None = None
) -> Cells:
    values, where = sheet.column(j), f"Column {sheet.names[j]!r}"
    if not sheet.is_text:
        cells = cells_of(np.ma.getdata(values), where, np.ma.getmaskarray(values))
        return cells._replace(is_categorical=categories is not None)
    if categories is None:
        return spell.values_of(values, where, spelling)
    return spell.categories_of(values, where, spelling, categories)


def _target(sheet: Sheet, j: int, spelling: Spelling, regression: bool) -> Cells:
    if regression or not sheet.is_text:
        return _cells(sheet, j, spelling)
    return spell.labels_of(sheet.column(j), f"Column {sheet.names[j]!r}", spelling)
