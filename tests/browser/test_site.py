"""The site, built strictly and then read from the disk in a real browser."""

import inspect
import re
import subprocess
import sys
from functools import cache
from urllib.parse import unquote, urlsplit

import clauses
import pytest
from clauses import ROOT, read
from playwright.sync_api import expect

import refboost as rb

CHAPTER_1 = "spec/1-adaboost.html"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = ["mkdocs", "build", "--strict", "-f", "spec/site/mkdocs.yml", "-d", folder]
    subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=True)
    return folder


def test_every_address_is_a_file_of_the_site_and_every_anchor_exists(site):
    anchors = cache(lambda path: set(re.findall(r' id="([^"]*)"', read(path))))
    for page in set(site.rglob("*.html")) - {site / "404.html"}:  # only a server shows that one
        for tag, address in set(re.findall(r'<(\w+)[^<>]* (?:href|src)="([^"]*)"', read(page))):
            scheme, host, path, _, anchor = urlsplit(address)
            if scheme != "data" and (tag, scheme) != ("a", "https"):  # a link loads nothing
                target = (page.parent / unquote(path)).resolve() if path else page
                assert (host, target.is_file()) == ("", True), (page, address)
                assert not anchor or unquote(anchor) in anchors(target), (page, address)


@pytest.mark.parametrize("chapter", clauses.CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_its_mathematics_code_and_tests(site, visit, viewport, chapter):
    page, source = visit(site / f"spec/{chapter.stem}.html", site, viewport), read(chapter)
    equations = page.locator(".equation")
    assert equations.count() == source.count("```math")
    assert not any("\\" in text for text in equations.all_text_contents())
    summaries = page.locator(".listing[open] summary").all_inner_texts()
    assert len(summaries) == 2 * source.count("\n### ")
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_a_fraction_is_set_as_one_in_the_sites_own_font(site, visit):
    page = visit(site / CHAPTER_1, site)
    faces = page.evaluate(
        "document.fonts.ready.then(all => [...all].map(face => [face.family, face.status]))"
    )
    assert faces == [["STIX Two Math", "loaded"]]
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all()[:2])
    assert above["y"] + above["height"] <= below["y"]


def test_a_clause_shows_the_source_that_runs(site, visit):
    page = visit(site / CHAPTER_1, site)
    listing = page.locator("#ada-update ~ .listing").first
    assert listing.locator("pre code").text_content() == inspect.getsource(rb.update_weights)
    listing.get_by_role("link", name="refboost/equations.py").click()
    expect(page).to_have_url(re.compile(f"#L-0-{inspect.getsourcelines(rb.update_weights)[1]}$"))


@pytest.mark.parametrize(
    ("query", "clause"), [("ADA-UPDATE", "ada-update"), ("SplitMix64", "rng-word")]
)
def test_search_finds_a_clause(site, visit, query, clause):
    page = visit(site / "index.html", site)
    page.get_by_role("textbox", name="Search").press_sequentially(query)
    page.locator(f".md-search-result__item:first-child a[href$='#{clause}']").click()
    expect(page.locator(f"#{clause}")).to_be_in_viewport()


def test_the_reference_has_the_docstrings(site, visit):
    page = visit(site / "reference/refboost.html", site)
    headings = {
        text.split()[0].removesuffix("¶") for text in page.locator("h2").all_text_contents()
    }
    assert headings == {name for name in rb.__all__ if not inspect.ismodule(getattr(rb, name))}
    expect(page.get_by_text(inspect.getdoc(rb.alpha).splitlines()[0]).first).to_be_visible()


def test_the_start_page_leads_to_a_working_lesson(site, visit):
    page = visit(site / "index.html", site)
    page.get_by_role("link", name="Try it").click()
    page.get_by_label("Next round").click()
    expect(page.get_by_role("status")).to_have_text("Round 2 of 3")
