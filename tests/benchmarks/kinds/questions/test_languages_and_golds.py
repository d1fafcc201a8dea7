"""The prompts of each language, and questions with several golds, through loaders of the tests."""

import hashlib
import json
from itertools import product

import pytest

from medgauge.benchmarks import DataError, Reply, with_credits
from medgauge.benchmarks.kinds.questions import prompts
from tests.support import read

RELEASED = "8c1ff5fea4c136fcacd2511ef12df3706241f1fe0a0817c7d9d6cda669f8a707"
YES = {"ja": "はい", "fr": "Oui.", "es": "Sí", "pt": "sim", "he": "כן"}
LOADER = """
from medgauge.benchmarks import Sample, ShortAnswer, any_of

class Quiz(ShortAnswer):
    name = "Quiz"
    languages = {languages}

    def rows(self):
        return [{{}}]

    def sample(self, row):
        return Sample("Which?", {arguments})
"""


@pytest.fixture
def quiz(tmp_path):
    def write(arguments, languages=("en",)):
        (tmp_path / "quiz.py").write_text(LOADER.format(arguments=arguments, languages=languages))
        return str(tmp_path / "quiz.py")

    return write


def test_the_released_prompts_stay_word_for_word():
    made = [
        prompts.question_prompts(reasoning=reasoning, plain_text=plain, option_texts=texts)
        | prompts.further_requests(prompts.USUAL_LANGUAGES)
        for reasoning, plain, texts in product([False, True], repeat=3)
    ]
    assert hashlib.sha256(json.dumps(made, sort_keys=True).encode()).hexdigest() == RELEASED


@pytest.mark.parametrize(("language", "yes"), YES.items())
def test_each_language_asks_in_its_words_and_reads_the_reply(sit, quiz, language, yes):
    wording = prompts.wordings()[language]
    assert wording.keys() == prompts.wordings()["en"].keys()
    assert all(r"\boxed{}" in wording[form][1] for form in prompts.FORMS)
    loader = quiz(f"answer='yes', language={language!r}", [language])
    (row,) = sit(loader, f"{yes}\nConfidence: 80%", abstain=True, confidence="stated").rows
    assert (row["correct"], row["confidence"]) == (True, 0.8)
    assert row["prompt"].split("\n")[1:] == [
        *(wording["yesno"][0], wording["abstain"], wording["confidence"])
    ]


@pytest.mark.parametrize(("language", "fix"), [("fr", "loader's `languages`"), ("xx", "none of")])
def test_a_language_without_templates_is_refused(sit, quiz, language, fix):
    with pytest.raises(DataError, match=fix):
        sit(quiz(f"answer='yes', language={language!r}"), "yes")


@pytest.mark.parametrize(
    ("reply", "right", "exact"), [("Spleen", 1, 1), ("It is the spleen.", 1, 0), ("Lung", 0, 0)]
)
def test_any_accepted_text_is_right(sit, quiz, reply, right, exact):
    run = sit(quiz("gold=any_of(['liver', 'spleen'])"), reply)
    assert (run.values["accuracy"], run.values["open_exact"]) == (right, exact)
    assert (run.metrics["open"]["em"], run.rows[0]["answer"]) == (exact, "liver")


def test_the_judge_sees_each_gold_until_it_accepts_one(sit, quiz, serve):
    judge = serve(replies={'"spleen"': "VERDICT: CORRECT", '"liver"': "VERDICT: INCORRECT"})
    run = sit(quiz("gold=any_of(['liver', 'spleen', 'lung'])"), "lien", **judge.as_judge)
    assert (run.right, len(judge.requests())) == (1, 2)


def test_accepted_letters_hold_by_likelihood_and_when_the_options_move(sit, quiz, tmp_path):
    loader = quiz("options=['w', 'x', 'y', 'z'], gold=any_of('ac')")
    run = sit(loader, "y", stress="rotate_options")
    (moved,) = read(tmp_path / "run-0/Quiz+rotate_options/results.json")
    assert (run.right, moved["prediction"], moved["correct"]) == (1, "D", True)
    assert run.metrics["baselines"]["chance"]["value"] == 0.5
    ranked = Reply("", loglikelihoods=[-3, -3, -1, -3])
    assert sit(loader, lambda request: ranked, scoring="loglikelihood").right == 1


@pytest.mark.parametrize("weights", [{}, {"A": 0}, {"A": -1, "B": 1}, {"A": float("nan"), "B": 1}])
def test_weights_that_give_no_best_answer_are_refused(weights):
    with pytest.raises(DataError):
        with_credits(weights)
