"""Writing a model file."""

import math
import os
import shutil
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from refboost._base import Array
from refboost.files.models import format as file
from refboost.files.models.loading import model_of
from refboost.inputs.limits import MAX_MODEL_BYTES, require_within
from refboost.learners.confidence import Rated
from refboost.learners.stump.learner import Stump
from refboost.learners.tree.nodes import Tree
from refboost.models.records import BaggedModel, BoostedModel, Model, TreeModel, require_model


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model as JSON, exact to the bit. An old file is replaced whole, or not at all.

    Spec: FILE-MODEL
    """
    require_model(model)
    text = msgspec.json.encode(_file_of(model)) + b"\n"
    require_within(
        len(text), MAX_MODEL_BYTES, "Bytes in the model file", "Fit fewer or smaller trees."
    )
    try:  # a user's learner can build stumps and trees that no algorithm of ours would
        model_of(text)
    except ValueError as cause:
        raise ValueError(f"model would not load again ({cause}). Pickle it instead.") from None
    target = writable_target(path)
    draft = target.with_name(f".refboost-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as out:
            out.write(text)
            out.flush()
            os.fsync(out.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def writable_target(path: str | os.PathLike[str]) -> Path:
    """Where a file would go, through any link. Worth asking before a long fit."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"path is {os.fspath(path)!r}, which is not a regular file. Name a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(
            f"The folder of {os.fspath(path)!r} does not exist. Create it first."
        )
    return target


def _file_of(model: Model) -> file.ModelFile:
    columns, training = model.columns, model.training
    categorical = [file.Categories(column, list(own)) for column, own in columns.categories]
    weights = None if training.sample_weight is None else training.sample_weight.tolist()
    return file.ModelFile(
        "refboost-model",
        1,
        model.algorithm,  # type: ignore[arg-type]
        None if model.classes is None else _classes(model.classes),
        file.Columns(
            columns.count, None if columns.names is None else list(columns.names), categorical
        ),
        file.Training(training.n_rows, training.checksum, weights),
        None if model.settings is None else file.Settings(**asdict(model.settings)),
        _body(model),
    )


def _body(model: Model) -> file.Boosting | file.Bagging | file.SingleTree:
    if isinstance(model, BoostedModel):
        rounds = [
            file.Round(_hypothesis(r.hypothesis), r.error, _number(r.alpha)) for r in model.rounds
        ]
        return file.Boosting(model.stop, model.learning_rate, model.form, model.loss, rounds)  # type: ignore[arg-type]
    if isinstance(model, BaggedModel):
        members = [
            file.Member(_hypothesis(m.hypothesis), None if m.features is None else list(m.features))
            for m in model.members
        ]
        sampling: dict[str, Any] = asdict(model.sampling) | {"seed": str(model.sampling.seed)}
        return file.Bagging(**sampling, members=members)
    assert isinstance(model, TreeModel)
    known = model.leaf_shares
    shares = None if known is None else file.LeafShares(*(a.tolist() for a in vars(known).values()))
    return file.SingleTree(_hypothesis(model.tree), shares)


def _hypothesis(hypothesis: Any) -> Any:
    if type(hypothesis) is Stump:
        return file.Stump(
            **{
                k: _number(v) if k == "threshold" else v
                for k, v in vars(hypothesis).items()
                if k in file.Stump.__struct_fields__
            }
        )
    if type(hypothesis) is Tree:
        arrays = {
            name: array.tolist()
            for name, array in vars(hypothesis).items()
            if name in file.Tree.__struct_fields__
        }
        return file.Tree(**arrays | {"threshold": [*map(_number, arrays["threshold"])]})
    if type(hypothesis) is Rated:
        return file.Rated(_hypothesis(hypothesis.partition), hypothesis.outputs.tolist())
    raise ValueError(
        f"model holds a {type(hypothesis).__name__} from your own learner. That is code, and a "
        "model file holds only data. Use stumps() or trees(), or pickle the model."
    )


def _number(value: float) -> Any:
    return value if math.isfinite(value) else str(value)


def _classes(classes: Array) -> file.Classes:
    kind = classes.dtype.kind
    labels = classes.astype("int64").tolist() if kind in "mM" else classes.tolist()
    if kind == "S":
        labels = [label.decode("latin-1") for label in labels]
    if odd := [label for label in labels if type(label) not in (bool, int, float, str)]:
        raise ValueError(
            f"model has the label {odd[0]!r}, which JSON cannot hold. Fit it on text or numbers."
        )
    return file.Classes(
        {"U": "str", "T": "str", "S": "bytes"}.get(kind, classes.dtype.name), labels
    )
