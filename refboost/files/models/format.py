"""The model file's JSON, as records. Their types and ranges are its schema."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from refboost.inputs.limits import MAX_CLASSES, MAX_FEATURES, MAX_MEMBERS, MAX_ROWS

FORMAT, FORMAT_VERSION = "refboost-model", 1

Feature: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_FEATURES)]
FeatureCount: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_FEATURES)]
RowCount: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
NodeIndex: TypeAlias = Annotated[int, Meta(ge=0, lt=2 * MAX_ROWS)]
Code: TypeAlias = Annotated[int, Meta(ge=-1, lt=MAX_CLASSES)]
Positive: TypeAlias = Annotated[int, Meta(ge=1)]
Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Size: TypeAlias = Annotated[float, Meta(ge=0, le=1e100)]
Say: TypeAlias = Annotated[float, Meta(ge=-1e9, le=1e9)]
Threshold: TypeAlias = float | Literal["inf"]


class Strict(Struct, forbid_unknown_fields=True):
    pass


class Stump(Strict, tag="stump"):
    feature: Feature | None
    threshold: Threshold
    left: Code
    right: Code
    missing_left: bool
    gain: Size


class Tree(Strict, tag="tree"):
    feature: list[Annotated[int, Meta(ge=-1, lt=MAX_FEATURES)]]
    threshold: list[Threshold]
    missing_left: list[bool]
    left: list[NodeIndex]
    value: list[float]
    weight: list[Size]
    gain: list[Size]


class Rated(Strict, tag="rated"):
    partition: Stump | Tree
    outputs: list[Say | list[Say]]


class Round(Strict):
    hypothesis: Stump | Tree | Rated
    error: Share
    alpha: Say | Literal["inf", "-inf"]


class Member(Strict):
    hypothesis: Stump | Tree
    features: Annotated[list[Feature], Meta(min_length=1)] | None


class Boosting(Strict, tag="boosting"):
    stop: Literal["completed", "perfect", "no_edge", "target_reached", "underflow"]
    learning_rate: Annotated[float, Meta(gt=0, le=2)]
    form: Literal["half_log", "full_log"] | None
    loss: Literal["linear", "square", "exponential"] | None
    rounds: Annotated[list[Round], Meta(min_length=1, max_length=MAX_MEMBERS)]


class Bagging(Strict, tag="bagging"):
    seed: Annotated[str, Meta(pattern="^[0-9]{1,20}$")]  # text, since it may need 64 bits
    n_samples: RowCount
    bootstrap: bool
    n_features: FeatureCount | None
    bootstrap_features: bool
    members: Annotated[list[Member], Meta(min_length=1, max_length=MAX_MEMBERS)]


class LeafShares(Strict):
    leaf: list[NodeIndex]
    label: list[Annotated[int, Meta(ge=0, lt=MAX_CLASSES)]]
    share: list[Share]


class SingleTree(Strict, tag="single_tree"):
    tree: Tree
    leaf_shares: LeafShares | None


class Classes(Strict):
    dtype: Annotated[
        str,
        Meta(
            pattern=r"^(bool|u?int(8|16|32|64)|float(16|32|64)|str|bytes|object"
            r"|(datetime|timedelta)64\[(Y|M|W|D|h|m|s|ms|us|ns)\])$"
        ),
    ]
    labels: Annotated[list[bool | int | float | str], Meta(min_length=1, max_length=MAX_CLASSES)]


class Categories(Strict):
    column: Feature
    categories: Annotated[list[str], Meta(min_length=1)]


class Columns(Strict):
    count: FeatureCount
    names: list[str] | None
    categorical: list[Categories]


class Training(Strict):
    n_rows: RowCount
    checksum: Annotated[int, Meta(ge=0, lt=2**32)]
    sample_weight: list[Annotated[float, Meta(ge=0)]] | None


class Settings(Strict):
    criterion: Literal["error", "gini", "entropy", "squared_error"]
    stumps: bool
    max_depth: Positive | None
    min_samples_split: Positive
    min_samples_leaf: Positive
    max_features: FeatureCount | None
    min_weight_fraction_leaf: Annotated[float, Meta(ge=0, le=0.5)]
    resampled: bool


class ModelFile(Strict):
    """A refboost model."""

    format: Literal["refboost-model"]
    format_version: Literal[1]
    algorithm: Literal[
        "adaboost", "samme", "real_adaboost", "adaboost_r2", "tree_classifier", "tree_regressor",
        "bagging_classifier", "bagging_regressor", "forest_classifier", "forest_regressor",
    ]  # fmt: skip
    classes: Classes | None
    columns: Columns
    training: Training
    settings: Settings | None
    model: Boosting | Bagging | SingleTree


class Header(Struct):
    """What every version of the format will have."""

    format: str = ""
    format_version: int = 0


def model_schema() -> dict[str, Any]:
    """The JSON Schema of a model file."""
    dialect = "https://json-schema.org/draft/2020-12/schema"
    title = f"refboost model, format version {FORMAT_VERSION}"
    return {"$schema": dialect, "title": title, **msgspec.json.schema(ModelFile)}
