"""MILU and a user's own deck, through the real loop."""

import json
import re

import pytest

import medgauge
from medgauge.benchmarks.demo import milu as demo
from medgauge.benchmarks.milu.milu import Deck
from medgauge.planning.discovery import Catalogue, choose
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.types import Reply
from tests.support import SMOL_VLM, read

CONCEPTS = '{"concepts": [{"term": "Ramp filter", "category": "algorithm"}, {"term": "CT", "cat'
TRIPLES = '{"triples": [{"s": "CT", "p": "uses", "o": "ramp filter", "confidence": 1}]}'


def extractor(request):
    return Reply(CONCEPTS, finish="length") if '{"concepts"' in request.text else TRIPLES


def run(tmp_path, name="MILU", model=extractor, datasets_path="demo", **settings):
    output = tmp_path / "out"
    results = medgauge.evaluate(
        name, model=model, datasets_path=datasets_path, output_path=output, **settings
    )
    ((folder, metrics),) = results.items()
    return metrics, {row["id"]: row for row in read(output / folder / "results.json")}


@pytest.fixture
def course(tmp_path):
    demo.write(tmp_path)
    return tmp_path / "MILU23"


def test_a_row_keeps_both_tasks_in_both_modes(tmp_path):
    metrics, rows = run(tmp_path)
    row = rows["1/2"]
    assert (row["status"], row["group"], row["images"]) == ("ok", "1", ["Slide2.JPG"])
    assert row["concepts"] == [{"term": "Ramp filter", "category": "algorithm"}]
    assert row["triples"] == [{"s": "CT", "p": "uses", "o": "ramp filter"}]
    assert [task["response"] for task in row["tasks"].values()] == [CONCEPTS, TRIPLES]
    other = rows["2/1"]["tasks"]["concepts"]
    assert (other["paper"], other["corrected"], other["dropped"]) == ([["ramp filter"]], [], 1)
    assert list(metrics["scores"]) == ["coverage_concepts", "coverage_triples"]
    assert metrics["tasks"]["concepts"] == {
        "paper_coverage": 1,
        "kept": 1,
        "dropped": 5,
        "cut_off": 6,
    }
    assert "not accuracy" in metrics["notes"][0]
    assert any("6 replies hit the token limit" in warning for warning in metrics["warnings"])


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply("I see a slide."), "unparsed"),
        (Reply(f"<think>{TRIPLES}</think>I cannot say."), "unparsed"),
        (Reply(TRIPLES[:30], finish="length"), "truncated"),
        (Reply(TRIPLES, finish="rejected"), "rejected"),
    ],
)
def test_each_task_is_covered_on_its_own(tmp_path, reply, status):
    metrics, _ = run(tmp_path, model=lambda r: CONCEPTS if '{"concepts"' in r.text else reply)
    assert [score["value"] for score in metrics["scores"].values()] == [1, 0]
    assert metrics["counts"][status] == 6


def test_each_call_has_the_picture_and_the_text(tmp_path):
    requests = []
    run(tmp_path, model=lambda request: requests.append(request) or "", ids="2/3")
    assert len(requests) == 2
    for request in requests:
        assert [image.name for image in request.images] == ["Slide3.JPG"]
        assert "A transducer produces pulses." in request.text
        assert "|" not in request.text


def test_slides_come_from_the_images_in_the_order_of_their_numbers(tmp_path, course):
    lecture = (course / "Lecture 1").rename(course / "Lecture 10")
    (lecture / "Texts" / "copy").mkdir()
    for stray in ("Texts/copy/Slide1.txt", "Texts/Slide9.txt", "Images/Thumbs.db", "../log.txt"):
        (lecture / stray).write_text("stray")
    (lecture / "Texts" / "Slide3.txt").write_text("\n")
    metrics, rows = run(tmp_path, datasets_path=course)
    assert list(rows) == ["2/1", "2/2", "2/3", "10/1", "10/2", "10/3"]
    assert metrics["partial"]
    assert any("1 slides have no text" in warning for warning in metrics["warnings"])


def test_bad_texts_are_named_and_left_out(tmp_path, course, capsys):
    (course / "Lecture 1" / "Texts" / "Slide1.txt").unlink()
    (course / "Lecture 2" / "Texts" / "Slide2.txt").write_bytes(b"caf\xe9")
    run(tmp_path, datasets_path=course)
    named = r"(?s)left out.*there is no .*Slide1.txt.*Slide2.txt is not UTF-8"
    assert re.search(named, capsys.readouterr().err)


def test_missing_data_says_how_to_get_it(tmp_path, course):
    for image in course.glob("*/Images/*"):
        image.unlink()
    (tmp_path / "empty" / "MILU").mkdir(parents=True)
    for path in ("hf", course, tmp_path / "empty"):
        with pytest.raises(DataError, match="git clone"):
            run(tmp_path, datasets_path=path)


def write_deck(path, *texts):
    """A PDF without a cross-reference table, which PDFium rebuilds."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * page} 0 R" for page in range(len(texts)))
    parts = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(texts)}>>"]
    for text in texts:
        drawing = f"BT /F 12 Tf 10 50 Td ({text}) Tj ET"
        box = "/MediaBox[0 0 288 144]"
        parts.append(f"<</Type/Page/Parent 2 0 R{box}{font}/Contents {len(parts) + 2} 0 R>>")
        parts.append(f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream")
    body = "".join(f"{n} 0 obj\n{part}\nendobj\n" for n, part in enumerate(parts, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    return path


def test_an_own_deck(tmp_path):
    deck = write_deck(tmp_path / "week 1.PDF", "Welcome", "CT uses a ramp filter")
    prompts = tmp_path / "prompts.yaml"
    prompts.write_text(json.dumps({"MILU": {"triples": "Relate: {text}"}}))
    pictures = set()

    def model(request):
        pictures.add(request.images[0].load().tobytes())
        return extractor(request)

    metrics, rows = run(tmp_path, deck, model, datasets_path=None, prompts=prompts)
    assert (tmp_path / "out" / "week 1").is_dir()
    assert not metrics["partial"]
    assert len(pictures) == 2
    assert {page: len(row["triples"]) for page, row in rows.items()} == {"1": 0, "2": 1}
    assert rows["2"]["prompt"].endswith("Relate: CT uses a ramp filter")


def test_a_deck_that_cannot_be_read(tmp_path):
    (tmp_path / "deck.pptx").touch()
    (tmp_path / "damaged.pdf").write_text("%PDF-1.4 and no more")
    for name, message in [
        ("absent.pdf", "There is no file"),
        ("damaged.pdf", "damaged.pdf"),
        ("damaged.pdf:short", "has no variants"),
        ("deck.pptx", "can be read: .pdf"),
    ]:
        with pytest.raises(medgauge.MedgaugeError, match=message):
            run(tmp_path, tmp_path / name)


def test_two_claims_to_one_suffix_are_refused():
    with pytest.raises(SettingsError, match=r"both claim \.pdf"):
        choose("deck.pdf", Catalogue(readers=[Deck, Deck]))


@pytest.mark.real_model
def test_smolvlm_answers_both_tasks(command):
    done = command(
        eval_datasets="MILU", datasets_path="demo", model_path=SMOL_VLM, ids="1/2", max_new_tokens=8
    )
    assert done.code == 0, done.text
    (row,) = done.rows("MILU-demo")
    assert all(task["response"].strip() for task in row["tasks"].values())
    assert row["tokens"]["prompt"] > 2 * 200
