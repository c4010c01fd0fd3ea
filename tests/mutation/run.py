"""Mutation testing with mutmut and the JIT off. It works on a copy, and resumes from its folder.

python tests/mutation/run.py FOLDER [GROUP]...

It prints each survivor that equivalent.toml does not explain, and fails if a group misses its goal.
"""

import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
# For each group: its files, the tests that must kill its mutants, and the share to be killed.
GROUPS = {
    "equations": ("equations exponentials ballots draws ties", "equations numerics", 1),
    "loops": (
        "ensembles/rules ensembles/boosting ensembles/weights ensembles/bagging",
        "adaboost family bagging",
        1,
    ),
    "learners": (
        "learners/protocol learners/sorting learners/stump_search learners/stumps learners/tree "
        "learners/trees",
        "trees learners",
        0.95,
    ),
    "wrappers": ("learners/confidence learners/resampling", "family learners", 0.95),
    "kernels": (
        "learners/kernels/stump learners/kernels/tree learners/kernels/descend",
        "trees",
        0.95,
    ),
    "oracle": (
        "exact/arithmetic exact/boosting exact/generator exact/splits exact/trees",
        "oracle numerics equations trees family",
        0.95,
    ),
}


def prepare(folder, files, tests):
    for name in ("refboost", "tests"):
        skip = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, ignore=skip, dirs_exist_ok=True)
    # mutmut skips decorated functions, and with the JIT off these decorators do nothing.
    for path in (folder / "refboost/learners/kernels").glob("*.py"):
        path.write_text(re.sub("^@(kernel|subroutine)\n", "", path.read_text(), flags=re.M))
    settings = {
        "source_paths": ["refboost"],
        "only_mutate": [f"refboost/{name}.py" for name in files.split()],
        "pytest_add_cli_args_test_selection": [
            f"tests/core/test_{name}.py" for name in tests.split()
        ],
        "pytest_add_cli_args": ["--hypothesis-profile=mutation", "-p", "no:cacheprovider"],
        # The wording of a message is not behaviour. Its start is tested, and so is its condition.
        "do_not_mutate_patterns": [r"^\s*(raise |remedy = |f?\")"],
        "timeout_multiplier": 3.0,
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    project = (ROOT / "pyproject.toml").read_text()
    (folder / "pyproject.toml").write_text("\n".join([project, "[tool.mutmut]", *lines]))


def change(source, name):
    """The function's name, and the lines that the mutant takes out and puts in."""
    function, _ = name.rsplit(".", 1)[1].rsplit("_", 1)

    def body(full_name):
        found = re.search(
            rf"^( *)def {full_name}\(.*?(?=^\1(def |@|mutants_)|^\S.* = |\Z)", source, re.M | re.S
        )
        return [
            line.strip() for line in found[0].replace(full_name, "").splitlines() if line.strip()
        ]

    lines = difflib.ndiff(body(f"{function}_orig"), body(name.rsplit(".", 1)[1]))
    short = function.removeprefix("x").removesuffix("__mutmut")[1:].replace("ǁ", ".")
    return short, [line for line in lines if line[0] in "+-"]


def report(group, folder, files, goal):
    reasons = tomllib.loads((ROOT / "tests/mutation/equivalent.toml").read_text())["equivalent"]
    killed, equivalent, survivors = 0, 0, []
    for file in files.split():
        path = folder / f"mutants/refboost/{file}.py"
        codes = json.loads(path.with_suffix(".py.meta").read_text())["exit_code_by_key"]
        for name, code in codes.items():
            if code not in (0, None, 5, 33):  # passed, not run, or no test reaches it
                killed += 1
                continue
            function, lines = change(path.read_text(), name)
            added = [line[2:] for line in lines if line[0] == "+"] or lines
            if any(
                function in each["in"] and any(new in added for new in each["mutants"])
                for each in reasons
            ):
                equivalent += 1
            else:
                survivors.append("\n    ".join([f"{file}: {function}", *lines]))
    share = killed / (killed + len(survivors))
    print(*survivors, sep="\n")
    print(f"{group}: {killed} killed, {equivalent} equivalent, {len(survivors)} alive: {share:.1%}")
    return share >= goal


def main(folder, *groups):
    results = []
    for group in groups or GROUPS:
        files, tests, goal = GROUPS[group]
        prepare(work := Path(folder).resolve() / group, files, tests)
        env = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        env["PYTEST_PLUGINS"] = "_hypothesis_pytestplugin"
        with (work / "log").open("w") as log:
            mutmut = [sys.executable, "-m", "mutmut", "run"]
            subprocess.run(mutmut, cwd=work, env=env, stdout=log, stderr=log, check=True)
        results.append(report(group, work, files, goal))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
