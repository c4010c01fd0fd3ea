"""Chapter 7: table files, through `refboost fit`, `predict` and `explain`."""

import csv
import io

import numpy as np
import polars as pl
import pytest

import refboost as rb
from refboost.cli.fitting import ALGORITHMS

CLEAN = """size,Size,colour,kind
1.5,10,red,cat
2.25,30,blue,dog
,20,red,cat
4.75,5,,dog
0.5,15,green,cat
3.5,25,blue,cat
5.25,35,red,dog
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = "\n".join(",".join(f'"{cell}"' for cell in row.split(";")) for row in SEMICOLONS.split())
VARIANTS = {
    "semicolons and decimal commas": SEMICOLONS,
    "all at once": "\ufeffAnimals, 2024\n\n" + SEMICOLONS.replace("dog\n", "dog\n\n;;;\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "quoted decimal commas": QUOTED,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "mixed lines": CLEAN.replace("cat\n", "cat\r\n"),
    "padded title": "kind,,,\n,,,\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("cat\n", "cat\n  \n,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a row index": "\n".join(f"{i or ''},{row}" for i, row in enumerate(CLEAN.split())),
    "markers": CLEAN.replace("\n,", "\nNA,").replace(",,", ",?,"),
    "target in capitals": CLEAN.replace("kind", "KIND"),
}


@pytest.fixture
def run(tmp_path, command):
    def fit_and_predict(text, *options, algorithm="real_adaboost", new=None, name="a [1]*.csv"):
        data, model = tmp_path / name, tmp_path / "model.json"
        data.write_bytes(text if isinstance(text, bytes) else text.encode())
        fitted = command(
            "fit", data, "--target", "kind", "--algorithm", algorithm, "--output", model, *options
        )
        if fitted.code:
            return fitted
        if new is not None:
            (data := tmp_path / "new.csv").write_bytes(new.encode())
        return command("predict", model, data, *["--proba"] * (algorithm == "real_adaboost"))

    return fit_and_predict


@pytest.mark.spec("FILE-TABLE")
def test_a_clean_file_gives_the_librarys_model(run, tmp_path):
    result, frame = run(CLEAN), pl.read_csv(CLEAN.encode())
    assert rb.load(tmp_path / "model.json") == rb.real_adaboost(frame.drop("kind"), frame["kind"])
    assert [row[0] for row in csv.reader(io.StringIO(result.out))] == ["prediction", *frame["kind"]]


@pytest.mark.spec("FILE-TABLE")
@pytest.mark.parametrize("name", VARIANTS)
def test_variants_give_the_clean_files_result(run, name):
    expected = run(CLEAN)
    assert run(VARIANTS[name]) == run(CLEAN, new=VARIANTS[name]) == expected
    assert expected.code == 0


@pytest.mark.spec("FILE-TABLE")
def test_parquet_and_other_layouts_at_prediction(run):
    expected, parquet = run(CLEAN), io.BytesIO()
    frame = pl.read_csv(CLEAN.encode())
    frame.write_parquet(parquet)
    assert run(parquet.getvalue(), name="a.parquet") == expected
    assert run(CLEAN, new=frame.select("colour", "Size", "size").write_csv()) == expected
    assert run(CLEAN, new=CLEAN.replace("colour", "COLOUR").replace("red", "Red")) == expected
    assert "No column is named 'size'" in run(CLEAN, new=CLEAN.replace("size,", "other,")).err


@pytest.mark.spec("FILE-TABLE")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (CLEAN.split()[0], "no rows below"),
        (CLEAN.replace("kind", "sort"), "No column is named 'kind'"),
        (CLEAN.replace("Size", "size"), "more than one column named 'size'"),
        (
            CLEAN.replace("2.25", "two"),
            "Column 'size' must hold numbers but has the text 'two' in row 1",
        ),
        (CLEAN.replace("30,", ""), "line 3: it has 3 cells"),
        (CLEAN + "1,2,red,cat,9\n", "line 9: it has 5 cells"),
        (CLEAN.replace("green", '"green'), "line 6: a quote"),
        (CLEAN.replace("blue,dog", "blue,"), "Column 'kind' is missing in row 1"),
        (CLEAN.replace("blue,dog", "blue,NA"), "marks a missing value"),
        (CLEAN.replace("blue,dog", "blue,Dog"), "both 'Dog' and 'dog'"),
        (SEMICOLONS.replace("30", "1.300"), "one decimal mark"),
        ('a,kind\n"1,500",x\n"2,250",y\n', "decimals or thousands"),
        ("a,kind\n01/02/2024,x\n03/02/2024,y\n", "has dates"),
        ("a,kind\n" + "".join(f"{i} kg,{i % 2}\n" for i in range(6)), "with a unit"),
        ("a,kind\n9007199254740992,x\n9007199254740993,y\n", "cannot tell apart"),
        (CLEAN.replace("red", "rød").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_a_doubtful_file_gets_one_line_that_names_the_cause(run, text, message):
    result = run(text)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


@pytest.mark.spec("FILE-TABLE")
@pytest.mark.parametrize(
    ("column", "options", "threshold"),
    [
        (['"1,500"', '"2,500"'], ["--decimal", ","], 2),
        (["false", "TRUE"], [], 0.5),
        (["1970-01-01", "1970-01-01 00:01"], [], 30),
        (["1e3", "+3000"], [], 2000),
        (["A1", "7"], ["--categorical", "a"], 0.5),
    ],
)
def test_the_values_that_cells_get(run, tmp_path, column, options, threshold):
    run(f"a,kind\n{column[0]},x\n{column[1]},y\n", *options, algorithm="tree_classifier")
    assert rb.load(tmp_path / "model.json").tree.threshold[0] == threshold


@pytest.mark.spec("FILE-OUTPUT")
@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["=1+1", "@x", "+cmd", "-2+3", 'a,"b"'], ["'=1+1", "'@x", "'+cmd", "'-2+3", 'a,"b"']),
        (["-1", "1", "10"], ["-1", "1", "10"]),
        (["007", "7", "#1"], ["007", "7", "#1"]),
    ],
)
def test_labels_are_written_as_read_but_never_as_formulas(run, labels, written):
    text = io.StringIO()
    csv.writer(text).writerows([("a", "kind"), *enumerate(labels)])
    result = run(text.getvalue(), algorithm="tree_classifier")
    assert list(csv.reader(io.StringIO(result.out))) == [
        [cell] for cell in ("prediction", *written)
    ]


@pytest.fixture
def wine(tmp_path):
    X, y = rb.datasets.wine((2, 3))
    frame = pl.DataFrame(X, list(rb.datasets.WINE_FEATURES)).with_columns(
        kind=y, w=1 + np.arange(len(y)) % 2
    )
    frame.write_csv(path := tmp_path / "wine.csv")
    return path, frame.drop("kind", "w"), y, frame["w"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_with_weights_and_scores(command, wine, tmp_path, algorithm):
    (path, X, y, weights), model = wine, tmp_path / "m.json"
    options = "--sample-weight", "w", "--holdout", 0.25, "--test", path, "--seed", 3
    result = command(
        "fit", path, "--target", "kind", "--algorithm", algorithm, "--output", model, *options
    )
    assert rb.load(model) == getattr(rb, algorithm)(X, y, sample_weight=weights, seed=3)
    assert all(word in result.out for word in ("Training", "Held-out", "on 30 rows", "Test"))
    assert ("Out-of-bag" in result.out) == algorithm.startswith(("bagging", "forest"))
    explained = command("explain", model, path, "--target", "kind").out
    assert explained.strip() == str(rb.explain(rb.load(model), X, y))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "adaboost --criterion gini --learning-rate 0.5",
            lambda X, y: rb.adaboost(X, y, 50, rb.stumps("gini"), 0.5),
        ),
        (
            "samme --max-depth 2 --n-estimators 3",
            lambda X, y: rb.samme(X, y, 3, rb.trees(max_depth=2)),
        ),
        (
            "forest_classifier --max-features 0.5 --no-bootstrap",
            lambda X, y: rb.forest_classifier(X, y, 100, 6, bootstrap=False),
        ),
        (
            "bagging_regressor --max-samples 9 --max-depth 1",
            lambda X, y: rb.bagging_regressor(X, y, 100, rb.regression_trees(1), 9),
        ),
    ],
)
def test_options_are_the_librarys_keywords(command, wine, tmp_path, options, expected):
    path, X, y, _ = wine
    command(
        "fit",
        path,
        "--target",
        "kind",
        "--drop",
        "w",
        "--output",
        tmp_path / "m",
        "--algorithm",
        *options.split(),
    )
    assert rb.load(tmp_path / "m") == expected(X, y)


def test_mistakes_on_the_command_line_are_one_line_and_lose_nothing(command, wine, tmp_path):
    path, before = wine[0], wine[0].read_bytes()
    fit = "fit", path, "--target", "kind", "--algorithm"
    for arguments, message in (
        ((*fit, "adaboost", "--output", path), "holds your data"),
        ((*fit, "adaboost", "--output", tmp_path / "no" / "m"), "does not exist"),
        (
            (*fit, "adaboost", "--output", tmp_path / "m", "--loss", "square"),
            "--loss does not apply",
        ),
        ((*fit, "boost", "--output", tmp_path / "m"), "'boost' is not one of"),
        (("predict", path, path), "not a usable model file"),
        (("reproduce", "nothing"), "'nothing' is not one of"),
        (("check",), "trace files"),
    ):
        result = command(*arguments)
        assert (result.code, result.err.count("\n"), message in result.err) == (2, 1, True), result
    assert path.read_bytes() == before


@pytest.mark.parametrize("header", ["", "p,q\n"])
def test_a_model_of_an_array_takes_columns_in_order(command, tmp_path, header):
    rb.save(rb.tree_classifier([[0, 0], [0, 1]], ["a", "b"]), tmp_path / "m")
    (tmp_path / "d.csv").write_text(header + "0,1\n1,0\n")
    assert command("predict", tmp_path / "m", tmp_path / "d.csv").out.split() == [
        "prediction",
        "b",
        "a",
    ]
