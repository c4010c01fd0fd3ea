"""Mutation testing with mutmut and the JIT off. It works on a copy, and resumes from its folder.

python tests/mutation/run.py FOLDER [GROUP]...

It prints each survivor that equivalent.toml does not explain, and fails if a group misses its goal.
"""

import ast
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
        "trees search learners",
        0.95,
    ),
    "wrappers": ("learners/confidence learners/resampling", "family search learners", 0.95),
    "kernels": (
        "learners/kernels/stump learners/kernels/tree learners/kernels/descend",
        "trees search",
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


def survivors_in(path):
    """The number of mutants, of those that timed out, and each survivor's function and lines."""
    codes = json.loads(path.with_suffix(".py.meta").read_text())["exit_code_by_key"]
    nodes = {n.name: n for n in ast.walk(ast.parse(path.read_text())) if hasattr(n, "returns")}

    def lines(name):
        return [line.strip() for line in ast.unparse(nodes[name]).replace(name, "").splitlines()]

    found = []
    for key, code in codes.items():
        if code in (0, None, 5, 33):  # it passed, was not run, or no test reaches it
            name = key.rsplit(".", 1)[1]
            function = name.rsplit("__mutmut_", 1)[0]
            pairs = zip(lines(f"{function}__mutmut_orig"), lines(name), strict=False)
            old, new = next(pair for pair in pairs if pair[0] != pair[1])
            found.append((function[2:].replace("ǁ", "."), old, new))
    return len(codes), sum(code in (24, -24, 36, 152, 255) for code in codes.values()), found


def is_equivalent(function, old, new):
    """Each entry of equivalent.toml lists edits, as pairs of the old text and the new."""
    entries = tomllib.loads((ROOT / "tests/mutation/equivalent.toml").read_text())["equivalent"]
    return any(
        old[:place] + after + old[place + len(before) :] == new
        for entry in entries
        if function in entry.get("in", [function])
        for before, after in entry["edits"]
        for place in range(len(old))
        if old.startswith(before, place)
    )


def report(group, folder, files, goal):
    total = slow = equivalent = alive = 0
    for file in files.split():
        count, timeouts, survivors = survivors_in(folder / f"mutants/refboost/{file}.py")
        total, slow = total + count, slow + timeouts
        for function, old, new in survivors:
            if is_equivalent(function, old, new):
                equivalent += 1
            else:
                alive += 1
                print(f"{file}: {function}\n  - {old}\n  + {new}")
    killed = total - equivalent - alive
    print(
        f"{group}: {total} mutants, {killed} killed ({slow} by time), {equivalent} equivalent, "
        f"{alive} alive: {killed / (killed + alive):.1%}"
    )
    return killed / (killed + alive) >= goal


def main(folder, *groups):
    results = []
    for group in groups or GROUPS:
        files, tests, goal = GROUPS[group]
        prepare(work := Path(folder).resolve() / group, files, tests)
        for results_file in work.glob("mutants/**/*.py.meta"):  # try the survivors again
            results_file.write_text(
                re.sub(r'(__mutmut_\d+": )0\b(?!\.)', r"\1null", results_file.read_text())
            )
        env = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        env["PYTEST_PLUGINS"] = "_hypothesis_pytestplugin"
        with (work / "log").open("w") as log:
            mutmut = [sys.executable, "-m", "mutmut", "run"]
            subprocess.run(mutmut, cwd=work, env=env, stdout=log, stderr=log, check=True)
        results.append(report(group, work, files, goal))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
