"""A reply ends at its end-of-turn mark, and where it makes up a further question."""

import pytest

from medgauge.metrics.answers import read_choice, read_yes_no, visible
from medgauge.metrics.parsing.run_on import own_answer

DRUGS = {"A": "Atropine", "B": "Digoxin", "C": "Heparin", "D": "Insulin"}
ENDS = [
    *["<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|end|>", "<|return|>", "<|user|>"],
    *["<|endoftext|>", "<|end_of_text|>", "<|END_OF_TURN_TOKEN|>", "<|END_RESPONSE|>", "</s>"],
    *["<end_of_turn>", "<eos>", "<turn|>", "<end_of_utterance>", "<seed:eos>", "[|endofturn|]"],
    *["<｜end▁of▁sentence｜>", "<｜User｜>", "<|role_end|>", "<|im_start|>user", "[INST]", "[e~["],
    "<|start_header_id|>user<|end_header_id|>",
]
ANALYSIS = "<|channel|>analysis<|message|>Answer: A<|end|><|start|>assistant"


@pytest.mark.parametrize("mark", ENDS)
def test_nothing_after_the_end_of_the_turn_is_read(mark):
    assert visible(f"left lung {mark}\nSure?\n<think>No.</think>right lung") == "left lung"
    assert read_choice(f"C{mark}\nSure?\nAnswer: D", DRUGS).value == "C"
    assert read_yes_no(f"Yes{mark}\nSure?\nAnswer: No").value == "yes"
    assert read_choice(f"C{mark}\nSure? The", DRUGS, cut_off=True).value == "C"


@pytest.mark.parametrize(
    "reply",
    [
        f"{ANALYSIS}<|channel|>final<|message|>C<|return|>",
        f'{ANALYSIS}<|channel|>final <|constrain|>json<|message|>{{"answer": "C"}}',
        f"{ANALYSIS}<|channel|>final json<|message|>C",
        f"{ANALYSIS}<|channel|>commentary<|message|>B<|end|><|channel|>final<|message|>C",
        f"{ANALYSIS}<|channel|>final<|message|>C<|end|><|start|>assistant<|channel|>final<|message|>D",
        "Answer: A<|end|><|start|>assistant<|channel|>final<|message|>C",
        "<|im_start|>assistant\nC<|im_end|>",
        "<|start_header_id|>assistant<|end_header_id|>\n\nC<|eot_id|>",
        "<s>C</s>",
        "It is <|begin_of_box|>A<|end_of_box|>. Wait, the answer is C.",
        "<|begin_of_thought|>A<|end_of_thought|><|begin_of_solution|>C<|end_of_solution|>",
    ],
)
def test_a_mark_within_the_turn_does_not_end_it(reply):
    assert read_choice(reply, DRUGS).value == "C"


@pytest.mark.parametrize(
    "text", ["<5 mm", "a <b>mass</b> [1]", "<|box_start|>(1,2)<|box_end|> is [inst]", "x <| y |> z"]
)
def test_text_that_only_looks_like_a_mark_stays(text):
    assert visible(text) == text


@pytest.mark.parametrize(
    "run_on",
    [
        "\nQuestion: Which side?\nAnswer: left",
        "\n\n**Question 2:** Which side?\n**Answer:** left",
        "\nQ2. Which side",
        " Question: Which side? Answer: left",
        "\nUSER: Which side?\nASSISTANT: left",
        "\n### Instruction:\nName the side.",
        "\nPregunta: ¿Qué lado?\nRespuesta: izquierdo",
        "\n問題：どちら側ですか？\n答え：左",
        "\nВопрос 2: С какой стороны?",
    ],
)
def test_a_made_up_question_ends_the_reply(run_on):
    assert own_answer(f"Liver.{run_on}", True, ["Which organ?"]) == ("Liver.", False)


@pytest.mark.parametrize(
    "reply",
    [
        "Question: What is shown?\nAnswer: liver",
        "Let me restate it.\nQuestion: What is shown?\nAnswer: liver",
        "Translated into English:\nQuestion: What is shown?\nAnswer: liver",
        "This is a CT.\nQuestion: Which organ?\nAnswer: liver",
        "The liver. The question is an easy one.",
    ],
)
def test_a_repeat_of_the_question_does_not(reply):
    assert own_answer(reply, False, ["Which organ?"]) == (reply, False)


def test_the_answer_to_a_made_up_question_is_never_taken():
    assert read_choice("I cannot tell.\nQ: Which nerve?\nAnswer: A", DRUGS).value is None
    assert read_choice("He needs heparin.\nQ: Which nerve?\nAnswer: A", DRUGS).value == "C"
    assert read_yes_no("Hard to say.\nQ: Is it a CT?\nAnswer: Yes").value is None
