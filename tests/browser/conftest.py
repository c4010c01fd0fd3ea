"""Tests that need Chromium or LaTeX. .ci/site installs those and runs this folder."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium")
    assert path, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def viewport(request):
    return request.param


@pytest.fixture
def visit(chromium):
    """Opens a file. Any error, or any request beyond the `allowed` path, fails the test."""
    contexts, problems = [], []

    def open_file(path, allowed=None, viewport=LAPTOP):
        local = ((allowed or path).as_uri(), "data:", "blob:")
        context = chromium.new_context(viewport=viewport, offline=True)
        contexts.append(context)
        context.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
        context.on("requestfailed", lambda r: problems.append(f"failed: {r.url}"))
        context.on("console", lambda m: m.type == "error" and problems.append(m.text))
        context.on("weberror", lambda e: problems.append(str(e.error)))
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert problems == []
