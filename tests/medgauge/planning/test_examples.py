"""--num_fewshot and --fewshot_from."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from medgauge.benchmarks import Reply
from medgauge.utils.errors import DataError, SettingsError
from tests.support import read
from tests.support.asking import Exam

EXAMPLES = "id,question,A,B,answer\n" + "".join(f"e{n},Shown {n}?,u,v,B\n" for n in range(3))


@pytest.fixture
def exam(tmp_path):
    exam = Exam(tmp_path)
    exam.examples = tmp_path / "examples.csv"
    exam.examples.write_text(EXAMPLES)
    return exam


def says_a(request):
    return "A"


def medqa(folder, split, count):
    options = dict(zip("ABCD", "wxyz", strict=True))
    rows = [
        {"question": f"{split} {n}?", "options": options, "answer_idx": "C", "answer": "y"}
        for n in range(count)
    ]
    file = folder / "MedQA_USMLE" / f"phrases_no_exclude_{split}.jsonl"
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n".join(map(json.dumps, rows)))
    return {"eval_datasets": "MedQA_USMLE", "datasets_path": folder}


def test_a_chat_model_gets_the_first_rows_as_turns(exam):
    run = exam.run(says_a, num_fewshot=2, fewshot_from=exam.examples, system_prompt="Be brief.")
    turns = [(turn.role, turn.text.partition("\n")[0]) for turn in exam.asked("q1").messages]
    assert turns == [
        ("system", "Be brief."),
        *[("user", "Shown 0?"), ("assistant", "B"), ("user", "Shown 1?"), ("assistant", "B")],
        ("user", "Item 1 asks?"),
    ]
    assert read(run.output / "quiz/run.json")["fewshot"]["ids"] == ["e0", "e1"]


def test_the_suite_gives_a_base_model_one_text(exam):
    settings = {"suite": "lm_eval", "num_fewshot": 1, "fewshot_from": exam.examples}
    exam.run(lambda request: Reply("", loglikelihoods=[-1.0] * 4), **settings)
    request = exam.asked("q0")
    assert [turn.text for turn in request.messages] == [
        "Question: Shown 0?\nA. u\nB. v\nAnswer: B\n\n"
        "Question: Item 0 asks?\nA. w\nB. x\nC. y\nD. z\nAnswer:"
    ]
    assert request.continuations == (" A", " B", " C", " D")


def test_training_rows_are_drawn_by_the_seed_and_not_by_the_limit(exam):
    data = medqa(exam.folder, "test", 5)
    with pytest.raises(DataError, match="--fewshot_from"):
        exam.run(says_a, num_fewshot=3, **data)
    medqa(exam.folder, "train", 40)

    def shown(out, **settings):
        exam.run(says_a, out, num_fewshot=3, **data, **settings)
        (examples,) = {tuple(turn.text for turn in r.messages[:-1]) for r in exam.requests}
        assert [text[:5] for text in examples] == ["train", "C"] * 3
        return examples

    assert shown("all") == shown("some", limit=2) != shown("other", seed=7)


def test_an_item_that_is_an_example_is_not_scored(exam):
    run = exam.run(says_a, num_fewshot=1, fewshot_from=exam.table)
    assert [row["id"] for row in run.rows("quiz")] == ["q1", "q2", "q3"]
    assert run.metrics("quiz")["partial"]


def test_no_example_shares_an_items_group(exam):
    exam.table.write_text("question,answer,group\nIs it?,yes,p1\n")
    exam.examples.write_text("question,answer,group\nSame?,yes,p1\nOther?,no,p2\n")
    exam.run(says_a, num_fewshot=1, fewshot_from=exam.examples)
    assert exam.requests[0].messages[0].text.startswith("Other?")
    with pytest.raises(SettingsError, match="1 more that share a group"):
        exam.run(says_a, num_fewshot=2, fewshot_from=exam.examples)


def test_an_example_keeps_its_image(exam):
    for name, side in (("item", 8), ("example", 16)):
        Image.new("RGB", (side, side)).save(exam.folder / f"{name}.png")
    exam.table.write_text("question,answer,image\nIs it?,yes,item.png\n")
    exam.examples.write_text("question,answer,image\nIs this?,no,example.png\n")
    exam.run(says_a, num_fewshot=1, fewshot_from=exam.examples)
    sizes = [[image.size() for image in turn.images] for turn in exam.requests[0].messages]
    assert sizes == [[(16, 16)], [], [(8, 8)]]


def test_other_examples_are_other_calls_and_compare_says_so(exam, command):
    one = exam.run(says_a, "one", num_fewshot=1, fewshot_from=exam.examples)
    exam.run(says_a, "two", num_fewshot=1, fewshot_from=exam.examples)
    two = exam.run(says_a, "two", num_fewshot=2, fewshot_from=exam.examples)
    assert len(exam.requests) == 4
    both = command("compare", one.output, two.output, output_path=exam.folder / "both")
    assert "the worked examples" in str(read(both.output / "comparison.json")["quiz"]["warnings"])


def test_each_mmlu_subject_has_its_own_first_rows_and_a_header(exam):
    for subject in ("anatomy", "college_medicine"):
        for split, count in (("test", 1), ("dev", 3)):
            rows = [
                {"question": f"{subject} {split} {n}", "subject": subject, "answer": 1}
                | {"choices": list("wxyz")}
                for n in range(count)
            ]
            file = exam.folder / "MMLU" / subject / f"{split}-00000-of-00001.parquet"
            file.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.Table.from_pylist(rows), file)
    prompts = exam.folder / "prompts.yaml"
    prompts.write_text("header: Questions on {subject}.")
    data = {"eval_datasets": "MMLU-medical", "datasets_path": exam.folder}
    exam.run(says_a, num_fewshot=2, prompts=prompts, **data)
    firsts = [[turn.text.partition("\n")[0] for turn in r.messages] for r in exam.requests]
    assert max(firsts) == [
        "Questions on college medicine.",
        *("college_medicine dev 0", "B", "college_medicine dev 1", "B", "college_medicine test 0"),
    ]
