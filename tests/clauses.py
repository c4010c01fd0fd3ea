"""The links between the spec's clauses, the code and the tests.

python tests/clauses.py rewrites each clause's links, and the two schemas.
"""

import ast
import json
import re
from collections import defaultdict
from pathlib import Path

import refboost
from refboost.check import trace_schema

ROOT = Path(__file__).parents[1]
ID = r"\b[A-Z][A-Z0-9]+(?:-[A-Z]{2,})+\b"
CLAUSE = re.compile(
    rf"(^### ({ID})\n(?:(?!^#{{1,3}} ).)*?^Source: [^\n]*?)(?: ?\\\nCode: [^\n]*\nTests: [^\n]*)?$",
    re.M | re.S,
)
CHAPTERS = sorted((ROOT / "spec").glob("[0-9]*.md"))


def read(path):
    return path.read_text(encoding="utf-8")


def clauses():
    return [name for path in CHAPTERS for name in re.findall(f"^### ({ID})$", read(path), re.M)]


def implementations():
    found = defaultdict(list)
    for path in sorted((ROOT / "refboost").rglob("*.py"), key=lambda p: (len(p.parts), p)):
        for node in ast.walk(ast.parse(read(path))):
            docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node)
            for line in re.findall("^Spec: (.*)", docstring or "", re.M):
                for name in line.split(", "):
                    found[name].append(f"[`{node.name}`](../{path.relative_to(ROOT).as_posix()})")
    return found


def markers():
    found = defaultdict(dict)
    for path in sorted((ROOT / "tests").rglob("test_*.py")):
        for listed in re.findall(r"^@pytest.mark.spec\((.*?)\)", read(path), re.M | re.S):
            for name in re.findall('"(.*?)"', listed):
                found[name][f"[{path.stem}](../{path.relative_to(ROOT).as_posix()})"] = None
    return found


def generated():
    """What each file should hold."""
    code, tests = implementations(), markers()

    def linked(match):
        functions, files = ", ".join(code[match[2]]), ", ".join(tests[match[2]])
        return f"{match[1]} \\\nCode: {functions} \\\nTests: {files}"

    schemas = {"model": refboost.model_schema(), "trace": trace_schema()}
    return {path: CLAUSE.sub(linked, read(path)) for path in CHAPTERS} | {
        ROOT / f"spec/{name}.schema.json": json.dumps(schema, indent=1) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
