"""An answer counts only if the model gives it as its own, alone, and to the question asked."""

import pytest

from medgauge.metrics.answers import read_choice, read_short, read_yes_no

DRUGS = {"A": "Aspirin", "B": "Heparin", "C": "Warfarin", "D": "Metformin"}
REJECTIONS = [
    *["我不认为答案是B。", "没有证据表明答案是B。", "我不觉得应该选B。", "选B的说法站不住脚。"],
    *["有人认为答案是B，这是错误的。", "解析：本题易错，常被误认为答案是B。", "不能说答案是B。"],
    *["정답이 B라고 생각하기 쉽습니다.", "많은 학생이 정답은 B라고 착각합니다."],
    *["正解はBだと思われがちです。", "正解はBと考える人もいます。"],
    *["La réponse B est à exclure.", "La réponse B est dangereuse.", "Je doute que ce soit B."],
    *["Antwort B ist Unsinn.", "Antwort B ist gefährlich.", "Ich bezweifle, dass es B ist."],
    *["Ответ B — ловушка.", "Ответ B опасен.", "Сомневаюсь, что это B.", "Dudo que sea la B."],
    *["Muchos creen que la respuesta es B.", "Viele denken, die Antwort ist B."],
    *["Dubito che sia B.", "La risposta B è una trappola.", "Duvido que seja B."],
    *["A resposta B é perigosa.", "أشك في أنها B", "الإجابة B فخ", "يعتقد البعض أن الإجابة هي B"],
    *["אני בספק שזה B", "תשובה B היא מלכודת", "רבים חושבים שהתשובה היא B"],
    *["I doubt the answer is B.", "There is no evidence that the answer is B."],
]


def read(reply):
    return read_choice(reply, DRUGS).value


@pytest.mark.parametrize("rejection", REJECTIONS)
def test_a_rejected_answer_is_not_read_and_replaces_none(rejection):
    assert read(rejection) is None
    for stated in ["正确答案是C。", "Answer: C\n", "La respuesta es C. "]:
        assert read(stated + rejection) == "C"


@pytest.mark.parametrize(
    "reply",
    [
        *[
            "我认为答案是C。",
            "对这样的人来说答案是C。",
            "可以确定答案是C。",
            "很多人认为是B，其实答案是C。",
        ],
        *[
            "答案是B。再看一遍，我认为答案是C。",
            "正解はCだと思います。",
            "정답은 C라고 생각합니다.",
        ],
        *["Muchos creen que es B, pero la respuesta es C.", "Creo que la respuesta es C."],
        *["En este caso la respuesta sería C.", "Sin duda la respuesta es C."],
        *["With so many signs I think the answer is C.", "Antwort C ist richtig."],
        "La respuesta es C. Si estuviera embarazada, la respuesta sería B.",
        "La réponse est C. Si elle était enceinte, la réponse serait B.",
        "La risposta è C. Se aspettasse un figlio, la risposta sarebbe B.",
        "A resposta é C. Se estivesse grávida, a resposta seria B.",
        *["The answer is C (or warfarin).", "The answer is C. Perhaps B seems tempting."],
    ],
)
def test_the_writers_own_answer_is_read(reply):
    assert read(reply) == "C"


@pytest.mark.parametrize(
    "reply",
    [
        *["The answer is B, or possibly C.", "Answer: B (or D)", "The answer is B and/or C."],
        *["The answer is B or A.", "The answer is B. It could equally be C.", "答案是B（或C）"],
        *["答案是B，也可能是C。", "La respuesta es B, o quizá C.", "正解はB、もしくはCです。"],
        *["정답은 B이거나 C입니다.", "Die Antwort ist B, vielleicht auch C."],
        *["La réponse est B, ou peut-être la C.", "Ответ: B, а может быть C."],
    ],
)
def test_a_hedge_gives_several_answers(reply):
    assert read_choice(reply, DRUGS).rule == "several_answers"


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *[
            (reply, None)
            for reply in ["Yes (or no)", "Yes, or maybe no.", "Oui, ou peut-être non."]
        ],
        ("我不认为答案是“是”。", None),
        *[(reply, "no") for reply in ["Yes. Actually, no.", "Sí. Bueno, en realidad no."]],
        ("Yes. Actually, no other bone is broken.", "yes"),
        ("Answer: Yes\n\nIs there an effusion?\nAnswer: No", "yes"),
        ("Is there an effusion?\nAnswer: No\n\nAnd a break?\nAnswer: Yes", "yes"),
    ],
)
def test_yes_or_no(reply, value):
    assert read_yes_no(reply, question="Is there a fracture?").value == value


@pytest.mark.parametrize("first", ["Answer: C", "C", "**Answer:** C\nIt is taken by mouth."])
@pytest.mark.parametrize(
    "run_on",
    [
        "A 45-year-old man has a headache. Which drug is best?\nAnswer: A",
        "2. Which statement is correct?\nThe answer is A.",
        "Follow-up question: name a drug for pain.\nAnswer: A",
        "第2题 止痛药是\n答案：A",
        "問2 鎮痛薬はどれか。\n正解：A",
        "¿Qué fármaco alivia el dolor?\nRespuesta: A",
    ],
)
def test_a_made_up_question_needs_no_heading(first, run_on):
    assert read(f"{first}\n\n{run_on}") == "C"


@pytest.mark.parametrize(
    "doubt",
    [
        *["Wait, is that right?", "Is that right? It bleeds.", "Hmm. Which one is for pain?"],
        *["But is it safe in pregnancy?", "Am I sure?", "Is C correct?", "¿Es correcto?"],
    ],
)
def test_a_question_about_the_answer_leads_to_a_correction(doubt):
    assert read(f"Answer: C\n\n{doubt}\nAnswer: A") == "A"


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Answer: Liver\nSpleen\nKidney\n\nAll are large.", "Liver\nSpleen\nKidney"),
        ("Answer: pneumonia\nor tuberculosis", "pneumonia\nor tuberculosis"),
        ("Answer: Gout. It is ruled out, so lupus.", "Gout. It is ruled out, so lupus"),
        ("Answer: Gout\nIt is in fact lupus.", "Gout\nIt is in fact lupus"),
        ("答案：肝脏\n脾脏", "肝脏\n脾脏"),
        *[(f"Answer: Liver\n{x}", "Liver") for x in ["Confidence: 90", "Hope this helps!"]],
        *[(f"Answer: {x}", "T2*") for x in ["T2*", "**T2***", r"T2\*", "*T2**"]],
        *[(f"Answer: {x}", "T2") for x in ["*T2*", "**T2**", "***T2***"]],
    ],
)
def test_an_open_answer_keeps_what_could_change_it(reply, value):
    assert read_short(reply).value == value
