"""report.html in Chromium. Every test also fails on a console error or a network request."""

import io
import json
import re
import shutil

import PIL.Image
import pytest

import medgauge
from medgauge import cli
from medgauge.benchmarks.demo.medspot import BUTTONS, HEIGHT, WIDTH
from medgauge.render import html as report
from medgauge.render.html import choosing
from tests.support import FaultServer, read

MARKUP = '</script><script>document.title="ran"</script><img src=x onerror=alert(1)><!-- <b>&amp;'
WIDE = "w" * 300
MISS = (600, 400)
REASON = "A disc is a circle."


def scripted(careful):
    """The careless one misses the Zoom button, and has question 0 wrong."""

    def model(request):
        if button := re.search(r"Click the (.*) button", request.text):
            left, top, width, height = BUTTONS[button[1]]
            hits = careful or button[1] != "Zoom"
            return str((left + width // 2, top + height // 2) if hits else MISS)
        if "<slide_text>" in request.text:
            terms = ["photons", "detector", "attenuation", "X-ray tube"][: 4 if careful else 2]
            return json.dumps({"concepts": [{"term": t, "category": "physics"} for t in terms]})
        if item := re.search(r"Item (\d+)", request.text):
            odd = {0: "A" if careful else "B", 1: "B", 2: MARKUP, 3: f"{WIDE}\nAnswer: A"}
            return odd.get(int(item[1]), "A")
        return "a disc" if "What shape" in request.text else "yes"

    return model


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    topics = ["<i>heart</i>", WIDE[:60]]
    lines = [f"q{n},Item {n} asks?,left,right,A,{topics[n % 2]}" for n in range(24)]
    (root / "quiz.csv").write_text("\n".join(["id,question,A,B,answer,topic", *lines]))
    judge = FaultServer(root / "judge", reply=f"{REASON}\nVERDICT: CORRECT")
    try:
        for name in ("careful", "careless"):
            medgauge.evaluate(
                [root / "quiz.csv", "VQA_RAD", "MedSPOT", "MILU"],
                model=scripted(name == "careful"),
                model_path=f"{name}-{WIDE[:60]}",
                datasets_path="demo",
                output_path=root / name,
                **judge.as_judge,
            )
    finally:
        judge.stop()
    cli.run(["compare", f"{root}/careful", f"{root}/careless", f"--output_path={root}/both"])
    return root


@pytest.fixture
def show(runs, browser):
    """Opens a copy of a report, alone in a folder as if it had been mailed."""
    page, problems = browser.new_page(), []
    copy = runs / "mail/report.html"
    copy.parent.mkdir(exist_ok=True)
    page.on("console", lambda said: "ERR_FILE_NOT_FOUND" in said.text or problems.append(said.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.startswith(("data:", runs.as_uri())) or problems.append(r))

    def show(run, benchmark="quiz", mailed=True):
        shutil.copy(runs / run / "report.html", copy)
        page.goto((copy if mailed else runs / run / "report.html").as_uri())
        page.select_option("#benchmark", benchmark)
        return page

    yield show
    page.close()
    assert not problems


def ids(page):
    return page.locator(".card h3").all_inner_texts()


def choose(page, name):
    page.click(f"#filters [value={name}]")
    return ids(page)


def test_filters_search_and_paging(show):
    page = show("careless")
    assert ids(page) == [f"q{n}" for n in range(10)]
    for _ in range(2):
        page.click("#more")
    assert len(ids(page)) == 24
    assert page.is_hidden("#more")
    assert page.is_hidden("#capped")
    assert choose(page, "unparsed") == ["q2"]
    assert choose(page, "wrong") == ["q0", "q1", "q2"]
    page.fill("#search", "HEART")
    assert ids(page) == ["q0", "q2"]
    page.fill("#search", "heart onerror")
    assert ids(page) == ["q2"]
    page.fill("#search", "q17")
    assert "no item in this file matches" in page.inner_text("#found")
    assert choose(page, "all") == ["q17"]


def test_a_comparison_shows_differences_and_where_runs_disagree(show):
    page = show("both")
    assert choose(page, "disagree") == ["q0"]
    assert page.locator(".card .reply > p").all_inner_texts() == ["right careful", "wrong careless"]
    row = page.locator("#differences tr:has-text('quiz') + tr")
    assert re.match(r"careful minus careless\s+\+0.042", row.inner_text())


def test_markup_in_a_reply_or_a_tag_is_text(show):
    page = show("careless")
    assert MARKUP in page.locator(".card dd").all_inner_texts()
    assert "<i>heart</i>" in page.locator(".breakdown .what b").all_inner_texts()
    assert page.locator("main :is(script, img, i)").count() == 0
    assert page.title().startswith("careless")


def test_the_policy_stops_any_script_but_ours(browser, runs):
    page = browser.new_page()
    page.goto((runs / "careful/report.html").as_uri())
    inject = """() => {
        const script = Object.assign(document.createElement("script"), {text: "window.ran = 1"});
        document.body.append(script);
        return window.ran;
    }"""
    assert page.evaluate(inject) is None
    page.close()


def test_an_item_shows_image_prompt_reply_answer_and_the_judges_reason(show):
    page = show("careful", "VQA_RAD-demo")
    page.fill("#search", "what shape")
    shown = dict(
        zip(*(page.locator(tag).all_inner_texts() for tag in (".card dt", ".card dd")), strict=True)
    )
    assert "What shape is the bright spot?" in shown["Prompt"]
    assert (shown["Gold"], shown["Raw reply"]) == ("circle", "a disc")
    assert "disc" in shown["Answer read"]
    assert shown["Judge"].startswith(REASON)
    assert page.eval_on_selector(".card img", "i => i.decode().then(() => i.naturalWidth)") == 256


def test_a_score_is_drawn_where_its_numbers_say(show, runs):
    row = show("careless").locator("#scores tr", has_text="quiz")
    score = read(runs / "careless/quiz/metrics.json")["scores"]["accuracy"]
    width = row.locator("svg").bounding_box()["width"]
    dot, span, chance = (
        row.locator(f"svg {shape}").evaluate("e => (b => [b.x, b.x + b.width])(e.getBBox())")
        for shape in ("circle", ".span", ".chance")
    )
    expected = [width * x for x in (score["value"], score["low"], score["high"], 0.5)]
    assert [sum(dot) / 2, *span, chance[0]] == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("width", [1200, 360])
def test_the_target_and_the_click_lie_on_their_pixels(show, width):
    page = show("careless", "MedSPOT-demo")
    page.set_viewport_size({"width": width, "height": 800})
    assert choose(page, "wrong") == ["DemoViewer-1"]
    assert page.locator(".card figure").count() == 2
    step = page.locator("figure", has_text="Click the Zoom button")
    shot = PIL.Image.open(io.BytesIO(step.locator("img").screenshot())).convert("RGB")
    step.locator(".screen").click()
    for view in (step, page.locator("#zoom")):
        image, box, click = (view.locator(s).bounding_box() for s in ("img", ".target", ".point"))
        scale = image["width"] / WIDTH
        assert image["height"] == pytest.approx(HEIGHT * scale, abs=1)
        drawn = [box["x"] - image["x"], box["y"] - image["y"], box["width"], box["height"]]
        assert drawn == pytest.approx([scale * pixels for pixels in BUTTONS["Zoom"]], abs=1)
        middle = [click[side] + click["width"] / 2 - image[side] for side in "xy"]
        assert middle == pytest.approx([scale * pixels for pixels in MISS], abs=1)
    # Series 2 was pressed at step 1, and is blue only in this step's screenshot.
    left, top, _, height = BUTTONS["Series 2"]
    place = [round(pixels * shot.width / WIDTH) for pixels in (left + 15, top + height / 2)]
    assert shot.getpixel(place) == pytest.approx((0xA9, 0xCB, 0xEE), abs=20)


def test_where_tasks_end(show):
    tables = show("careless", "MedSPOT-demo").locator(".benchmark:visible").locator(".grid")
    assert [" ".join(text.split()) for text in tables.all_inner_texts()] == [
        "3 of 4 tasks completed Step Reach it End there 1 4 0 2 3 1",
        "Kinds of miss Miss Tasks far_miss 1",
    ]


def test_slides_stand_beside_their_concepts_under_heat_maps(show, runs):
    page = show("both", "MILU-demo")
    assert choose(page, "disagree") == ["1/1"]
    slide, concepts = page.locator(".card img"), page.locator(".card table")
    assert [each.locator("tbody tr").count() for each in concepts.all()] == [4, 2]
    assert slide.evaluate("i => i.decode().then(() => i.naturalWidth)") == 480
    picture = slide.bounding_box()
    assert concepts.first.bounding_box()["x"] > picture["x"] + picture["width"]
    cells = page.locator(".grid", has_text="Concept Jaccard, corrected mode").locator("td")
    assert cells.all_inner_texts() == ["", "0.500\nn = 1", "0.500\nn = 1", ""]
    shade = "cell => getComputedStyle(cell).backgroundColor"
    assert cells.nth(0).evaluate(shade) != cells.nth(1).evaluate(shade)


def test_a_capped_page_says_what_it_holds(show, runs, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_ITEMS", 6)
    report.write_run_report(shutil.copytree(runs / "careless", runs / "capped"))
    page = show("capped")
    assert "holds 6 of 24 items" in page.inner_text("#capped")
    assert "Search and filters cover only these" in page.inner_text("#capped")
    buttons = page.locator("#filters button").all_inner_texts()
    assert buttons == ["All 6 of 24", "Wrong 3", "Right 3 of 21", "Unparsed 1"]


@pytest.mark.parametrize("run", ["careless", "both"])
def test_a_phone_never_scrolls_sideways(show, run):
    page = show(run)
    page.set_viewport_size({"width": 360, "height": 700})
    for benchmark in page.locator("#benchmark option").all_inner_texts():
        page.select_option("#benchmark", benchmark)
        page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, benchmark


def test_print_keeps_warnings_and_plots_and_drops_the_controls(show):
    page = show("careless")
    page.emulate_media(media="print")
    assert "made-up demo items" in page.inner_text("#details")
    assert page.locator(".benchmark:visible").count() == 4
    assert page.locator("#scores .plot").first.is_visible()
    assert page.is_hidden("#controls")
