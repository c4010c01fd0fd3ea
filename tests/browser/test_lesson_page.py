"""The lesson page, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import refboost as rb

X, _, Y, _ = rb.datasets.wine_split(classes=(2, 3), features=["Alcohol", "Hue"])


@pytest.fixture
def lesson(tmp_path):
    def write(model, X, y):
        rb.explain(model, X, y).page().save(tmp_path / "lesson.html")
        return tmp_path / "lesson.html"

    return write


def shown(page, fact):
    return float(page.locator(f"[data-fact='{fact}']:visible").inner_text())


@pytest.mark.parametrize("form", ["half_log", "full_log"])
def test_the_sliders_numbers_are_those_of_history(lesson, visit, form):
    model = rb.adaboost(X, Y, 8, form=form)
    page = visit(lesson(model, X, Y))
    for step in rb.history(model, X, Y):
        page.get_by_role("slider").fill(str(step.number))
        expect(page.get_by_role("status")).to_have_text(f"Round {step.number} of 8")
        facts = ["Weighted error", "Say", "Normaliser", "Training error", "Bound"]
        expected = [step.error, step.alpha, step.normalizer, step.training_error, step.bound]
        assert [shown(page, fact) for fact in facts] == pytest.approx(expected, abs=5e-5)
        lines = page.locator("section:visible tr").all_inner_texts()[1:]
        assert len(lines) == 10
        for row, _, before, _, after, _ in map(str.split, lines):
            weights = step.weights[int(row)], step.next_weights[int(row)]
            assert (float(before), float(after)) == pytest.approx(weights, abs=5e-5)


def test_the_keyboard_alone_works_it(lesson, visit):
    model = rb.bagging_classifier(X, Y, 5)
    page = visit(lesson(model, X, Y))
    errors = [stage.error for stage in rb.staged_out_of_bag(model, X, Y)]
    journey = [
        ("ArrowLeft", 1), ("ArrowRight", 2), ("ArrowRight", 3),  # with nothing in focus
        ("Tab", 3), ("Enter", 2),  # the button that goes back
        ("Tab", 2), ("ArrowRight", 3), ("Home", 1), ("End", 5),  # the slider
        ("Tab", 5), ("Space", 5), ("ArrowLeft", 4),  # the button that goes on
    ]  # fmt: skip
    for key, member in journey:
        page.keyboard.press(key)
        expect(page.get_by_role("slider")).to_have_attribute(
            "aria-valuetext", f"Member {member} of 5"
        )
        assert shown(page, "Out-of-bag error") == pytest.approx(errors[member - 1], abs=5e-5)


def test_labels_stay_text_and_the_page_fits_the_screen(lesson, visit, viewport):
    labels = ["</script><img src=nothing.png>", '"><b>' + "long" * 30]
    frame, y = pd.DataFrame(X, columns=["</svg><i>a", "&amp;"]), np.where(Y == 2, *labels)
    page = visit(lesson(rb.adaboost(frame, y, 3), frame, y), viewport=viewport)
    page.get_by_text("The whole run as text").click()
    assert sorted(page.locator(".legend bdi").all_inner_texts()) == sorted(labels)
    assert page.locator("img, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_it_works_in_a_notebooks_frame(tmp_path, visit):
    frame = rb.explain(rb.adaboost(X, Y, 3), X, Y).page()._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{frame}", encoding="utf-8")
    inside = visit(tmp_path / "notebook.html").frame_locator("iframe")
    expect(inside.get_by_role("status")).to_have_text("Round 1 of 3")
    inside.get_by_label("Next round").press("Enter")
    expect(inside.get_by_role("status")).to_have_text("Round 2 of 3")
