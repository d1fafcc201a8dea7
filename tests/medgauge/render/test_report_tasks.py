"""What a reader comes to the report to do, in Chromium."""

import random
import shutil

import PIL.Image
import pytest

import medgauge
from tests.medgauge.render.test_html_report_browser import choose, ids, runs, show  # noqa: F401
from tests.support import write_questions


@pytest.fixture
def opened(browser):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])

    def open_it(output, address=""):
        page = context.new_page()
        page.goto((output / "report.html").as_uri() + address)
        page.wait_for_selector(".card")
        return page

    yield open_it
    context.close()


def knows(count):
    return lambda request: "A" if int(request.id[1:]) < count else "B"


@pytest.mark.slow
def test_every_item_of_a_long_benchmark_is_found_beside_others(opened, tmp_path):
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghij", k=7)) for _ in range(3000)]
    rows = [
        {"id": f"q{n}", "question": f"{' '.join(draw.choices(words, k=110))} end{n}x?"}
        | {"options": ["w", "x"], "answer": "A"}
        for n in range(1273)
    ]
    medgauge.evaluate(dict.fromkeys("abcde", rows), model=knows(600), output_path=tmp_path)
    page = opened(tmp_path, "#benchmark=e")
    assert (page.inner_text("#filters [value=all]"), page.is_hidden("#capped")) == (
        "All 1,273",
        True,
    )
    page.fill("#search", "end1272x")
    assert ids(page) == ["q1272"]


def test_a_view_has_an_address_and_back_restores_the_controls(show):  # noqa: F811
    page = show("careless", "MILU-demo")
    page.select_option("#benchmark", "quiz")
    choose(page, "wrong")
    page.locator("#search").press_sequentially("heart")
    page.click(".card h3 a:text('q2')")
    page.wait_for_selector("#back")
    address = page.url
    page.go_back()
    page.wait_for_selector("#back", state="hidden")
    assert (ids(page), page.input_value("#search")) == (["q0", "q2"], "heart")
    page.go_back()
    page.wait_for_selector(".card h3 a:text('q1')")
    assert page.input_value("#search") == ""
    page.go_back()
    page.wait_for_selector("#filters [value=all][aria-pressed=true]")
    page.goto("about:blank")
    page.goto(address)
    page.wait_for_selector(".card")
    assert (ids(page), page.input_value("#benchmark")) == (["q2"], "quiz")
    assert page.get_attribute("#filters [value=wrong]", "aria-pressed") == "true"
    assert 0 < page.locator(".card").bounding_box()["y"] < page.viewport_size["height"]


def test_a_picture_opens_large_and_a_mailed_copy_says_what_it_lacks(opened, tmp_path):
    PIL.Image.new("L", (1800, 1500), 90).save(tmp_path / "film.png")
    (tmp_path / "films.csv").write_text("question,answer,image\nIs it?,yes,film.png")
    medgauge.evaluate(tmp_path / "films.csv", model=lambda _: "yes", output_path=tmp_path / "out")
    shutil.copy(tmp_path / "out/report.html", tmp_path)
    for folder, pixels, note in ((tmp_path / "out", 1800, False), (tmp_path, 768, True)):
        page = opened(folder)
        page.click(".card .scan")
        page.wait_for_function(
            "n => document.querySelector('#zoom img').naturalWidth == n", arg=pixels
        )
        assert page.locator("#zoom img").bounding_box()["height"] > 600
        assert ("small copy" in page.inner_text("#zoom")) == note
        page.keyboard.press("Escape")
        assert page.is_hidden("#zoom")


def test_each_models_click_stands_under_its_name(show):  # noqa: F811
    page = show("both", "MedSPOT-demo")
    choose(page, "disagree")
    replies = page.locator(".card .reply").all()
    assert [reply.locator("> p b").inner_text() for reply in replies] == ["careful", "careless"]
    assert [reply.locator(".point.wrong").count() for reply in replies] == [0, 1]
    assert [reply.locator("figure img").count() for reply in replies] == [3, 2]


def test_the_table_and_the_methods_can_be_copied_and_downloaded(opened, runs):  # noqa: F811
    page = opened(runs / "both")
    page.get_by_label("Copy methods.md").click()
    page.wait_for_selector("#copied:text('is copied')")
    assert page.evaluate("navigator.clipboard.readText()") == (runs / "both/methods.md").read_text()
    with page.expect_download() as download:
        page.get_by_label("Download leaderboard.tex").click()
    assert download.value.path().read_text() == (runs / "both/leaderboard.tex").read_text()


def test_a_flipped_item_shows_the_answer_before_and_after(opened, tmp_path):
    quiz = write_questions(tmp_path / "quiz.csv", 2, "A")
    medgauge.evaluate(quiz, model=knows(2), stress="rotate_options", output_path=tmp_path)
    card = (
        opened(tmp_path, "#benchmark=quiz%2Brotate_options&filter=flipped").locator(".card").first
    )
    assert card.locator(".reply > p").all_inner_texts() == ["right before", "wrong after"]
    before, after = card.locator("dt:text('Answer read') + dd").all_inner_texts()
    assert before == "A. w" != after


@pytest.mark.parametrize(
    ("known", "sentence"),
    [
        ((10, 30), "On quiz, m2 is ahead of m1 by 50.0 points, 31.1 to 64.1."),
        ((30, 28), "On quiz, no difference is shown between m1 and m2. The gap is 5.0 points in"),
        ((28, 30, 5, 6), "On quiz, m2 has the best score. No difference is shown from m1."),
    ],
)
def test_the_page_opens_with_the_answer(opened, tmp_path, known, sentence):
    models = {f"m{n}": knows(count) for n, count in enumerate(known, 1)}
    quiz = write_questions(tmp_path / "quiz.csv", 40, "A")
    medgauge.study(quiz, models=models, output_path=tmp_path / "{}")
    page = opened(tmp_path / "comparison")
    assert page.inner_text("main p").startswith(sentence)
    assert page.locator("#answer").bounding_box()["y"] < 250
    assert page.locator(".meaning:visible").count()


def test_warnings_wait_behind_a_link(show):  # noqa: F811
    page = show("careless")
    assert page.is_hidden("#warnings li >> nth=0")
    page.click("#answer a")
    assert "made-up demo items" in page.inner_text("#warnings")


def test_a_phone_and_a_keyboard_reach_everything(show):  # noqa: F811
    page = show("both", "VQA_RAD-demo")
    page.eval_on_selector_all(".scroll table", "all => all.forEach(t => t.style.minWidth = '40em')")
    page.set_viewport_size({"width": 390, "height": 700})
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    page.wait_for_selector(".scroll.wide:visible")
    scrolling = """() => [...document.querySelectorAll("main *")].filter((each) =>
        /auto|scroll/.test(getComputedStyle(each).overflow)
        && (each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 1)
        && !(each.tabIndex === 0 && each.classList.contains("wide"))).length"""
    assert page.evaluate(scrolling) == 0
    page.focus("nav a:text('Items')")
    page.keyboard.press("Enter")
    page.wait_for_selector("nav a[aria-current]:text('Items')")
    assert (page.locator("nav").bounding_box()["y"], page.inner_text("#current")) == (
        0,
        "VQA_RAD-demo",
    )
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "search"
