"""Reading a model file. It runs no code, and every index is checked before a kernel can see it."""

import math
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict

from refboost._base import Array
from refboost.files.models import format as file
from refboost.inputs.arguments import valid_seed, weight_vector
from refboost.inputs.columns import Columns
from refboost.inputs.limits import MAX_FEATURES, MAX_MODEL_BYTES, require_within
from refboost.inputs.training import Training
from refboost.learners.confidence import Rated
from refboost.learners.settings import Settings
from refboost.learners.stump.learner import Stump
from refboost.learners.tree.nodes import Tree
from refboost.models import records as models


class Ranges(NamedTuple):
    """What a hypothesis may refer to."""

    n_features: int
    codes: Collection[int] | None  # None for regression


def load(path: str | os.PathLike[str]) -> models.Model:
    """The model that `save` wrote. A damaged file is a ValueError that names the field.

    Spec: FILE-MODEL
    """
    source = Path(path)
    if source.exists() and not source.is_file():
        raise ValueError(f"path is {os.fspath(path)!r}, which is not a regular file. Name a file.")
    require_within(
        source.stat().st_size, MAX_MODEL_BYTES, f"Bytes in {source}", "Is it a model file?"
    )
    try:
        return model_of(source.read_text(encoding="utf-8-sig"))
    except (ValueError, msgspec.DecodeError, RecursionError) as cause:
        raise ValueError(
            f"{source} is not a usable model file: {str(cause).rstrip('.')}."
        ) from None


def model_of(text: str | bytes) -> models.Model:
    header = msgspec.json.decode(text, type=file.Header)
    _require(header.format == file.FORMAT, "$.format", f'"{file.FORMAT}"')
    if header.format_version > file.FORMAT_VERSION:
        raise ValueError(
            f"it has format version {header.format_version}, and this refboost reads up to "
            f"{file.FORMAT_VERSION}, so upgrade refboost"
        )
    return _model(msgspec.json.decode(text, type=file.ModelFile))


def _require(condition: Any, path: str, wanted: str) -> None:
    if not condition:
        raise ValueError(f"`{path}` must be {wanted}")


def _model(saved: file.ModelFile) -> models.Model:
    algorithm, body = saved.algorithm, saved.model
    is_regressor = algorithm.endswith(("regressor", "r2"))
    _require((saved.classes is None) == is_regressor, "$.classes", "null for regressors alone")
    classes = None if saved.classes is None else _classes(saved.classes)
    columns = _columns(saved.columns)
    training = _training(saved.training)
    head = (
        algorithm,
        classes,
        columns,
        training,
        None if saved.settings is None else Settings(**asdict(saved.settings)),
    )
    codes = None if classes is None else range(len(classes))
    ranges = Ranges(columns.n_features, (-1, 1) if models.is_signed(algorithm, classes) else codes)
    kinds = {"tree": file.SingleTree, "bagging": file.Bagging, "forest": file.Bagging}
    kind = kinds.get(algorithm.split("_")[0], file.Boosting)
    _require(type(body) is kind, "$.model.type", f"the kind that {algorithm} makes")
    if isinstance(body, file.Boosting):
        rounds = _rounds(body, algorithm, ranges)
        return models.BoostedModel(
            *head, rounds, body.stop, body.learning_rate, body.form, body.loss
        )
    if isinstance(body, file.Bagging):
        return models.BaggedModel(*head, _members(body, ranges), _sampling(body, training))
    tree = _tree(body.tree, ranges, "$.model.tree")
    return models.TreeModel(*head, tree, _leaf_shares(body.leaf_shares, tree, ranges))


def _classes(saved: file.Classes) -> Array:
    labels: list[Any] = saved.labels
    try:
        with np.errstate(all="ignore"):
            if saved.dtype == "bytes":
                labels = [label.encode("latin-1") for label in labels]
            classes = np.array(labels, dtype=saved.dtype)
            plain = classes.astype("int64") if classes.dtype.kind in "mM" else classes
            is_valid = plain.tolist() == labels and (classes[:-1] < classes[1:]).all()
    except (TypeError, ValueError, OverflowError, AttributeError):
        is_valid = False
    _require(is_valid, "$.classes.labels", f"distinct {saved.dtype} values in sorted order")
    return classes


def _columns(saved: file.Columns) -> Columns:
    names = None if saved.names is None else tuple(saved.names)
    _require(
        names is None or len(names) == len(set(names)) == saved.count,
        "$.columns.names",
        "a distinct name for each column",
    )
    categories = tuple((each.column, tuple(each.categories)) for each in saved.categorical)
    columns = Columns(saved.count, names, categories)
    _require(
        len(dict(categories)) == len(categories)
        and all(j < saved.count and len(set(own)) == len(own) for j, own in categories)
        and columns.n_features <= MAX_FEATURES,
        "$.columns.categorical",
        "distinct columns of the table, each with distinct categories",
    )
    return columns


def _training(saved: file.Training) -> Training:
    weights = None
    if saved.sample_weight is not None:
        weights = weight_vector("`$.training.sample_weight`", saved.sample_weight, saved.n_rows)
    return Training(saved.n_rows, saved.checksum, weights)


def _rounds(body: file.Boosting, algorithm: str, ranges: Ranges) -> tuple[models.Round, ...]:
    n_classes = 2 if ranges.codes is None else len(ranges.codes)
    _require(
        n_classes >= 2 and (algorithm != "adaboost" or n_classes == 2),
        "$.classes",
        f"as many as {algorithm} takes",
    )
    _require(
        (body.form is None) != (algorithm == "adaboost"), "$.model.form", "set for adaboost alone"
    )
    _require(
        (body.loss is None) != (algorithm == "adaboost_r2"),
        "$.model.loss",
        "set for adaboost_r2 alone",
    )
    rounds = []
    for m, each in enumerate(body.rounds):
        path, say = f"$.model.rounds[{m}]", float(each.alpha)
        _require(
            say > 0 or (algorithm == "adaboost" and say < 0),
            f"{path}.alpha",
            "positive, or for adaboost not 0",
        )
        _require(
            math.isfinite(say) or m == len(body.rounds) - 1,
            f"{path}.alpha",
            "finite before the last round",
        )
        saved, path = each.hypothesis, f"{path}.hypothesis"
        _require(
            isinstance(saved, file.Rated) == (algorithm == "real_adaboost"),
            f"{path}.type",
            '"rated" for real_adaboost alone',
        )
        hypothesis = (
            _rated(saved, ranges, path)
            if isinstance(saved, file.Rated)
            else _plain(saved, ranges, path)
        )
        rounds.append(models.Round(hypothesis, each.error, say))
    return tuple(rounds)


def _members(body: file.Bagging, ranges: Ranges) -> tuple[models.Member, ...]:
    members = []
    for m, each in enumerate(body.members):
        path, features = f"$.model.members[{m}]", each.features and tuple(each.features)
        _require(
            not features or max(features) < ranges.n_features,
            f"{path}.features",
            "features of the table",
        )
        own = ranges._replace(n_features=len(features)) if features else ranges
        members.append(
            models.Member(_plain(each.hypothesis, own, f"{path}.hypothesis"), features or None)
        )
    return tuple(members)


def _sampling(body: file.Bagging, training: Training) -> models.Sampling:
    n_rows = training.n_rows if training.weights is None else len(training.weights)
    _require(
        body.bootstrap or body.n_samples <= n_rows,
        "$.model.n_samples",
        "at most the number of rows",
    )
    seed = valid_seed(int(body.seed))
    return models.Sampling(
        seed, body.n_samples, body.bootstrap, body.n_features, body.bootstrap_features
    )


def _plain(saved: file.Stump | file.Tree, ranges: Ranges, path: str) -> Stump | Tree:
    if isinstance(saved, file.Tree):
        return _tree(saved, ranges, path)
    _require((saved.feature or 0) < ranges.n_features, f"{path}.feature", "a feature of the table")
    sides_fit = ranges.codes is None or (saved.left in ranges.codes and saved.right in ranges.codes)
    _require(sides_fit, f"{path}.left", "a class's code, and so must `right`")
    fields: dict[str, Any] = asdict(saved) | {"threshold": float(saved.threshold)}
    return Stump(**fields)


def _tree(saved: file.Tree, ranges: Ranges, path: str) -> Tree:
    feature, value = np.array(saved.feature, np.int32), np.array(saved.value)
    _require((feature < ranges.n_features).all(), f"{path}.feature", "features of the table, or -1")
    if ranges.codes is not None:
        _require(np.isin(value, list(ranges.codes)).all(), f"{path}.value", "classes' codes")
        value = value.astype(np.int64)
    try:
        return Tree(
            feature, np.array(saved.threshold, np.float64), np.array(saved.missing_left, np.bool_),
            np.array(saved.left, np.int32), value, np.array(saved.weight), np.array(saved.gain),
        )  # fmt: skip
    except ValueError as cause:
        raise ValueError(f"`{path}` is damaged. {cause}") from None


def _rated(saved: file.Rated, ranges: Ranges, path: str) -> Rated:
    partition, n_classes = (
        _plain(saved.partition, ranges, f"{path}.partition"),
        len(ranges.codes or ()),
    )
    n_leaves = (
        len(partition.feature)
        if isinstance(partition, Tree)
        else 1 + (partition.feature is not None)
    )
    shapes = {np.shape(output) for output in saved.outputs}
    fits = len(saved.outputs) == n_leaves and shapes == {() if n_classes == 2 else (n_classes,)}
    _require(fits, f"{path}.outputs", f"{n_leaves} outputs, each a number or one for each class")
    return Rated(partition, np.array(saved.outputs, np.float64))


def _leaf_shares(
    saved: file.LeafShares | None, tree: Tree, ranges: Ranges
) -> models.LeafShares | None:
    path = "$.model.leaf_shares"
    _require((saved is None) == (ranges.codes is None), path, "null for regressors alone")
    if saved is None or ranges.codes is None:
        return None
    leaf, label, share = (
        np.array(saved.leaf, np.int64),
        np.array(saved.label, np.int64),
        np.array(saved.share),
    )
    _require(
        len(leaf)
        == len(label)
        == len(share)
        == len(set(zip(saved.leaf, saved.label, strict=False)))
        and (leaf < len(tree.feature)).all()
        and (label < len(ranges.codes)).all()
        and np.allclose(np.bincount(leaf, share, len(tree.feature)), tree.feature < 0),
        path,
        "shares of the classes that sum to 1 in each leaf",
    )
    return models.LeafShares(leaf, label, share)
