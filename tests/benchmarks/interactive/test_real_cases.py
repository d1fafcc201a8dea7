"""The authors' own files, and the replies that they published."""

import json
from collections import Counter

import pytest

import medgauge
from medgauge.benchmarks import Options, Reply
from medgauge.benchmarks.interactive.vignettes import USUAL_QUESTION, tidied
from medgauge.benchmarks.kinds.consultation.endings import ends_talk, read_option
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from tests.benchmarks.interactive.test_consultations import fair_judge
from tests.support.scripted_server import completion

TEST_MODEL = {"model_name": "TestModel"}


def samples_of(name, variant, folder):
    return load(catalogue().named(name)(Options(variant=variant)), str(folder), folder).samples


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.mark.parametrize(("variant", "counts"), [("", (107, 15, 14)), ("extended", (214, 28, 27))])
def test_agentclinics_results_name_the_gold_in_some_cases(real_data, variant, counts):
    samples = samples_of("AgentClinic", variant, real_data)
    named = [sample.answer for sample in samples if sample.tags["diagnosis_in_results"] == "yes"]
    # A search of escaped JSON finds one fewer: a name with a curly apostrophe.
    assert (len(samples), len(named), sum(map(str.isascii, named))) == counts
    assert not any(s.answer.lower() in (s.question + s.data["patient"]).lower() for s in samples)


def test_mediqs_golds(real_data):
    samples = samples_of("MediQ", "", real_data)
    assert Counter(s.answer for s in samples) == {"A": 83, "B": 77, "C": 82, "D": 61}
    assert sum(not sample.data["patient"] for sample in samples) == 3
    samples = samples_of("MediQ", "craft_md", real_data)
    assert (len(samples), sum(sample.answer == "D" for sample in samples)) == (140, 42)


def test_craft_mds_golds_and_closing_questions(real_data):
    samples = samples_of("CRAFT-MD", "", real_data)
    assert Counter(s.answer for s in samples) == {"A": 107, "B": 134, "C": 131, "D": 128}
    assert not any("of the following" in s.data["patient"] for s in samples)
    assert not any(s.data["patient"].endswith("?") or len(s.question) > 300 for s in samples)
    assert all(s.question == USUAL_QUESTION for s in samples if "derm" in s.tags["dataset"])
    assert not any('\n"' in text for s in samples for text in s.options.values())


@pytest.mark.parametrize(
    ("setting", "published", "of_the_sample"),
    [("vignette_mcq", 8221, (2064, 38, 0)), ("multiturn_mcq", 6282, (1594, 20, 4))],
)
def test_gpt_4s_choices_beside_the_authors_rule(real_data, setting, published, of_the_sample):
    """Theirs misses every right reply to a gold with a stray space or quotation mark."""
    stored = lines_of(real_data / "CRAFT-MD/outputs/gpt4_1106_answers.jsonl")
    golds = {row["case_id"]: row["answer"] for row in stored}
    replies = {row["case_id"]: [text or "" for text in row[setting]] for row in stored}
    assert sum(golds[c].lower() in t.lower() for c in golds for t in replies[c]) == published
    verdicts = Counter()
    for sample in samples_of("CRAFT-MD", "", real_data):
        gold = golds[sample.id]
        for text, times in Counter(replies[sample.id]).items():
            ours = read_option(sample, Reply(text)).value == sample.answer
            verdicts[ours, theirs := gold.lower() in text.lower()] += times
            assert theirs or not ours or gold != tidied(gold)
    assert (verdicts[True, True], verdicts[True, False], verdicts[False, True]) == of_the_sample


def test_gpt_4s_conversations_end_where_they_did(real_data):
    talks = lines_of(real_data / "CRAFT-MD/outputs/gpt4_1106_trial_0.jsonl")
    for talk in talks:
        turns = [t["content"] for t in talk["multiturn_conversation"] if t["role"] == "assistant"]
        ends = [ends_talk("questions", None, Reply(turn)) for turn in turns]
        assert ends == [False] * (len(turns) - 1) + [True]
    assert len(talks) == 60


@pytest.mark.parametrize("name", ["AgentClinic", "MediQ", "CRAFT-MD"])
def test_a_perfect_doctor_gets_full_marks_and_a_silent_one_none(
    real_data, scripted, tmp_path, name
):
    samples = {sample.id: sample for sample in samples_of(name, "", real_data)}

    def perfect(request):
        sample, last = samples[request.id], request.messages[-1].text
        if not sample.options:
            return f"DIAGNOSIS READY: {sample.answer}"
        return sample.options[sample.answer] if "No options" in last else sample.answer

    def judge(call):
        return fair_judge(call) if "VERDICT" in str(call.content) else extractor(call)

    def extractor(call):
        quoted = call.body["messages"][0]["content"].split("\n\n")[1]
        return completion(json.loads(quoted))

    roles = {"judge": scripted(judge).as_model, "patient": TEST_MODEL, "measurement": TEST_MODEL}
    for model, best in ((perfect, 1), (lambda request: "", 0)):
        settings = {"datasets_path": real_data, "output_path": tmp_path / str(best), "limit": 40}
        metrics = medgauge.evaluate(name, model=model, roles=roles, **settings)[name]
        values = {s["value"] for score, s in metrics["scores"].items() if "accuracy" in score}
        assert (metrics["complete"], values) == (True, {best})
