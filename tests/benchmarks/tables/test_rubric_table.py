import csv
import json

import pytest

import medgauge
from medgauge.benchmarks.demo.drawing import scan
from tests.support.scripted_judges import as_judge, literal

RUBRICS = [
    {"criterion": "rest", "points": 3, "tags": ["axis:advice"]},
    {"criterion": "fluids", "points": 5},
    {"criterion": "leeches", "points": -1},
]


def table(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def run(tmp_path, scripted):
    def evaluate(path, **settings):
        def model(request):
            evaluate.request = request
            return "Take rest, and leeches."

        settings |= {"kind": "rubric", "output_path": tmp_path / "out", "model": model}
        return medgauge.evaluate(str(path), **as_judge(scripted(literal)), **settings)[path.stem]

    return evaluate


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    [
        json.dumps(RUBRICS),
        repr(RUBRICS),
        json.dumps(RUBRICS).replace("3", '"+3"').replace("points", "Points"),
        json.dumps(RUBRICS).replace('["axis:advice"]', '"axis:advice"'),
    ],
)
def test_a_cell_of_criteria_is_scored_and_broken_down(run, tmp_path, cell):
    rows = [(f"Cold {n}?", cell, ward) for n, ward in enumerate("aab")]
    metrics = run(
        table(tmp_path / "t.csv", ("Question", "Checks", "Ward"), *rows), columns="rubrics=Checks"
    )
    assert metrics["scores"]["score"]["value"] == (3 - 1) / 8
    assert metrics["breakdowns"]["axis"]["advice"]["score"]["value"] == 1
    assert metrics["breakdowns"]["ward"]["a"]["score"]["n"] == 2
    assert run.request.text.startswith("Cold")
    assert "fluids" not in run.request.text


def test_a_conversation_and_its_image_reach_the_model(run, tmp_path):
    said = [("user", "<image>\nWhat is this?"), ("assistant", "A cold."), ("user", "And now?")]
    turns = [{"role": role, "content": text} for role, text in said]
    (tmp_path / "scan.png").write_bytes(scan())
    path = tmp_path / "t.jsonl"
    path.write_text(json.dumps({"prompt": turns, "rubrics": RUBRICS, "image": "scan.png"}))
    assert run(path)["complete"]
    assert [(turn.role, turn.written) for turn in run.request.messages] == said


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "it has no rubrics"),
        ("Says rest (3)", "no JSON list of criteria"),
        ('["rest"]', "no JSON list of criteria"),
        ('[{"criterion": "rest"}]', "a rubric has no points"),
        ('[{"criterion": "rest", "points": "many"}]', "not a number"),
        ('[{"criterion": "rest", "points": -1}]', "no criterion has positive points"),
    ],
)
def test_a_bad_rubric_names_its_row(run, tmp_path, cell, cause):
    path = table(tmp_path / "t.csv", ("question", "rubrics"), ("Cold?", cell))
    with pytest.raises(medgauge.MedgaugeError, match=f"row 2.*{cause}"):
        run(path)
