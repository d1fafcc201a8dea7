import pytest

from medgauge.metrics.answers import Reading, read_choice
from medgauge.metrics.parsing.choice import reader

JOINTS = {"A": "Gout", "B": "Septic arthritis", "C": "Lupus", "D": "Lyme disease"}
TEN = dict(zip("ABCDEFGHIJ", [*JOINTS.values(), *"uvwxyz"], strict=True))
DRUGS = {"A": "阿司匹林", "B": "布洛芬", "C": "维生素D", "D": "青霉素", "E": "胰岛素"}
LIST = "A. Gout\nB. Septic arthritis\nC. Lupus\nD. Lyme disease"

SAYS_B = [
    *["B", "b", " B.\n", "(B)", "[b]", "b)", "**B**", "Ｂ", "（Ｂ）", "'B'", "`B`", "B<|im_end|>"],
    *["B. Septic arthritis", "B: septic arthritis.", "Option B", "B - Septic arthritis", "- B"],
    *["ANSWER: $B$", r"Answer: \textbf{B}", "Answer: __B__", "answer: b", "Answer - B", "Ans: B"],
    *["Answer B", "**Final Answer:** B", "## Answer\n\nB", "Correct option: (B)", "Answer:\r\nB"],
    *[r"\boxed{B}", r"$\boxed{\text{B}}$", r"\[ \boxed{\textbf{(B) } \text{Septic arthritis}} \]"],
    *[r"\boxed{\text{Septic\ arthritis}}", "<answer>B</answer>", "<answer>\nb\n</answer>"],
    *["<|begin_of_box|>B<|end_of_box|>", "<answer>The answer is B.</answer>", "<answer>B"],
    *['{"answer": "B", "reasoning": "Not A, as', "```json\n{'final_answer': 'b'}\n```"],
    *[
        "答案：B",
        "正确答案是B。",
        "【答案】B",
        "故选B",
        "答案为选项B",
        "B项正确。",
        "所以应选择B。",
    ],
    *["Septic arthritis", "septic arthritis.", "It is septic arthritis.", "I think it's B."],
    "Septic arthritis is likeliest.",
    "The answer is septic arthritis, not gout.",
    "The correct answer to this question is option B.",
    "The answer is most likely B because of the fever.",
    "Perhaps the answer is B.",
    "I would choose B.",
    "B is correct.",
    "B is the best answer, while A is wrong.",
    "B because the joint is hot.",
    "A hot joint with fever needs a tap. The answer is (B).",
    "A hot joint with fever needs a tap.\n\nB",
    "A hot joint with fever needs a tap.\n\n**B. Septic arthritis**",
    "A hot joint with fever needs a tap. Therefore, B.",
    "Infection (option B) fits best.",
    "Gout (A) is unlikely, but septic arthritis (B) is the most likely cause.",
    "Gout is possible. The most likely diagnosis is septic arthritis.",
    "The most likely cause of pain in a man with fever is **B. Septic arthritis**. Gout is not.",
    "The picture is most consistent with septic arthritis rather than gout.",
    "Vitamin D and hepatitis C play no part (Figure A). Answer: B",
    "B\n\nOption A is wrong. Option C is correct only in young women. D needs a tick.",
    "B. Septic arthritis\n\nWhy not the others:\nA. Gout: no crystals\nC. Lupus: no rash",
    "Answer: B\n\nIncorrect answers: A, C, D",
    "Answer: B\nIf crystals were seen, the answer would be A.",
    "Answer: B\nSome might think the answer is A.",
    "The answer is B, and C is wrong.",
    "The answer is B, a joint infection.",
    "The answer is B. A tap would confirm it.",
    "The answer is not A. The answer is B.",
    "The answer is A. On reflection, the answer is B.",
    "The answer is A. Wait, no, it's B.",
    "A. Gout\n\nActually, option B is the best fit.",
    "None of the options is perfect. If I had to pick, the answer is B.",
    "Answer: B\n\nQuestion: Which drug lowers urate?\nA. x\nB. y\nAnswer: A",
    "B\n\nQ: Which drug lowers urate?\nThe answer is (C).",
    f"Question: What is it?\n{LIST}\nAnswer: B",
    f"{LIST}\n\nB",
    f"{LIST}\n\nThe answer is B",
    "A) Gout - incorrect\nB) Septic arthritis - correct\nC) Lupus - incorrect",
    "The answer is B. Note that the answer for a child would be C.",
    "Answer: B\n\nNow the answer choices:\nA. Gout - no crystals\nC. Lupus - no rash",
    "B\n\nIf crystals were seen, the answer would be A.",
    "The diagnosis is **B. Septic arthritis**. Gout would show crystals.",
    "This patient has septic arthritis. Gout is unlikely.",
    "Septic arthritis, given the fever. Gout would show crystals.",
    "The ideal label would likely be an infection (Option B). Gout gives crystals.",
    "A is wrong, and so are C and D. That leaves B.",
    "Based on the image, B.",
    "✅ **Correct Answer:** 👉 B",
    "<think>The answer is A.</think>B",
    "So the answer is A.</think>\n\nB",
]
SAYS_NOTHING = [
    *["", " \n", "E", "The answer is E.", "A or B", "Answer: A/B", "AB", "Not B.", "B?", LIST],
    *["The answer is (A), (B) and (D).", r"\boxed{A} or \boxed{B}", r"\boxed{}", "A is wrong."],
    *["I cannot tell from the image.", "A joint tap is needed.", "As an AI, I can't diagnose."],
    *[
        "The answer is a matter of debate.",
        "The answer is not B.",
        "I don't think the answer is B.",
    ],
    *["The answer is C. difficile.", "D-dimer is raised.", "B12 is low.", "B cells make antibody."],
    *["It is not gout.", "Gout is unlikely.", "It could be gout or lupus.", "Pseudogout"],
    *["Take vitamin D.", "Option A is incorrect.", "答案不是B", "无法确定。", "A或B"],
    *["B. Lupus", "The answer is B) Lupus.", "<think>The answer is B.", "<think>B</think>"],
    f"Answer:\n{LIST}",
    f"The options are:\n{LIST}",
    "A) Gout causes crystals.\nB) Septic arthritis causes fever.",
    "The answer is B at first sight. Final answer: none of the above.",
    "The answer is A or B depending on the tap.",
    "If he is old, the answer is A. If he is young, the answer is B.",
    "I'm sorry, I can't view images. However, gout is a common cause.",
    "A: The picture is most consistent with a fracture.\nB: It is hard to say.",
    "A\nB\nC\nD",
    "Reply in the format Answer: A",
    "Is the answer B? I cannot say.",
]


@pytest.mark.parametrize("reply", SAYS_B)
def test_reads_the_stated_option(reply):
    assert read_choice(reply, JOINTS).value == "B"


@pytest.mark.parametrize("reply", SAYS_NOTHING)
def test_never_guesses(reply):
    assert read_choice(reply, JOINTS).value is None


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("A", "A"),
        ("a", "A"),
        ("A Gout", "A"),
        ("A because of the crystals", "A"),
        ("The answer is A since crystals are seen.", "A"),
        ("A. Gout\n\nB. Septic arthritis is wrong: no fever.\nC. Lupus is wrong too.", "A"),
        ("A) Gout, given the crystals.\n\nOther options:\nB) no fever\nC) no rash", "A"),
        ("I", "I"),
        ("The answer is I.", "I"),
        ("Answer: I think it is hard to say.", None),
        ("Answer: I'm not sure.", None),
        ("Answer: H, I believe.", "H"),
        ("e.g. a tap", None),
        ("E. coli is common.", None),
    ],
)
def test_a_and_i_are_also_words(reply, value):
    assert read_choice(reply, TEN).value == value


@pytest.mark.parametrize(
    ("wordings", "reply", "value"),
    [
        (["5 mg", "50 mg", "500 mg"], "15 mg", None),
        (["5 mg", "50 mg", "500 mg"], "2.5 mg", None),
        (["5 mg", "50 mg", "500 mg"], "50 mg/kg", None),
        (["5 mg", "50 mg", "500 mg"], "50 mg", "B"),
        (["5 mg", "50 mg", "500 mg"], "Give 50mg.", "B"),
        (["5 mg", "50 mg", "500 mg"], r"\boxed{50}", "B"),
        (["<5", ">5"], ">5", "B"),
        (["<5", ">5"], "<5", "A"),
        (["1", "-1"], "-1", "B"),
        (["None", "One", "Two"], "A", "A"),
        (["None", "One", "Two"], "None", "A"),
        (["None", "One", "Two"], "None of the images loaded.", None),
        (["B cells", "T cells", "NK cells"], "The answer is B cells.", "A"),
        (["S. aureus", "C. difficile", "E. coli"], "C. difficile", "B"),
        (["B", "A", "AB", "O"], "Answer: A", "A"),
        (["B", "A", "AB", "O"], "Answer: AB", "C"),
        (["B", "A", "AB", "O"], "B. A", "B"),
        (["x", "y", "A and B"], "The answer is A and B.", "C"),
        (["Gout", "Gout", "Lupus"], "Gout", None),
        (["Gout", "Gout", "Lupus"], "B. Gout", "B"),
        (["Hepatitis", "Hepatitis A", "Hepatitis B"], "Hepatitis A", "B"),
        (["Hodgkin lymphoma", "Myeloma"], "It is non-Hodgkin lymphoma.", None),
        (["A rash", "A cough"], "A cough", "B"),
        (["Gout", "None of the above"], "Answer: None of the above", "B"),
        (["yes", "no", "maybe"], "No, the trial found nothing.", "B"),
        (["yes", "no", "maybe"], "No trial has settled it.", None),
        (["yes", "no", "maybe"], "There is no proof.\n## Answer\n\nmaybe\n```\nyes\n```", "C"),
        (["布洛芬", "⻘霉素"], "青霉素", "B"),
    ],
)
def test_wordings(wordings, reply, value):
    assert read_choice(reply, dict(zip("ABCD", wordings, strict=False))).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *[(reply, "ACD") for reply in ["ACD", "acd", "DCA", "A, C, D", "A C D", "A、C和D"]],
        ("正确答案：ACD\n解析：B错误", "ACD"),
        ("答案：A，C，D。", "ACD"),
        ("答案：A.阿司匹林；C.维生素D", "AC"),
        ("答案：\nA. 阿司匹林\nC. 维生素D", "AC"),
        ("答案是A、C，B是错误的。", "AC"),
        ("选项A正确。选项B错误。选项C正确。", "AC"),
        ("The correct options are A, C, and D.", "ACD"),
        ("A and C are correct.", "AC"),
        *[("d,e", "DE"), ("a, c, e", "ACE"), ("b e", "BE"), ("e,a", "AE"), ("b,e,d", "BDE")],
        *[("Réponse : b, e.", "BE"), (r"\boxed{a,e}", "AE"), ("b, e because they fit", "BE")],
        *[("a e c", "AC"), ("A, B e D", "ABD"), ("A e (C)", "AC"), ("a c", "AC"), ("A e E", "AE")],
        ("Answer: A, C and D fit the case.", "ACD"),
        ("答案：A、C、D符合题意。", "ACD"),
        (r"\boxed{A}, \boxed{C}", "AC"),
        (r"\boxed{A,C}", "AC"),
        ('{"answer": ["A", "C"]}', "AC"),
        ("B", "B"),
        ("答案：A或C", None),
        ("答案：ACF", None),
        ("答案：A、F", None),
        ("ACE inhibitors lower it.", None),
        ("\n".join(f"{letter}. {text}" for letter, text in DRUGS.items()), None),
    ],
)
def test_several_answers(reply, value):
    assert read_choice(reply, DRUGS, several=True).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Perhaps the answer is B, but", None),
        ("Perhaps the answer is B. The fever", None),
        ("The answer is B", None),
        ("The answer is B or", None),
        ("The answer is B. Wait, the crystals", None),
        ("Septic arthritis is likeliest. The", None),
        ("A) Gout causes crystals, which", None),
        ("The answer is B. This is because the", "B"),
        ("The answer is (B)", "B"),
        ("Answer: B\n", "B"),
        (r"\boxed{B}", "B"),
        ('{"answer": "B", "reasoning": "Th', "B"),
        ("B. Septic arthritis\n\nThe fever", "B"),
        ("Answer: B\nFinal answer: The", "B"),
    ],
)
def test_only_a_finished_statement_counts_when_cut_off(reply, value):
    assert read_choice(reply, JOINTS, cut_off=True).value == value


@pytest.mark.parametrize(
    ("reply", "value", "rule"),
    [
        (r"\boxed{B}", "B", "box"),
        ("<answer>B</answer>", "B", "tag"),
        ('{"answer": "B"}', "B", "json"),
        ("Answer: B", "B", "label"),
        ("The answer is B.", "B", "phrase"),
        ("I choose B.", "B", "choosing"),
        ("Answer: A. Sorry, I meant B.", "B", "correction"),
        ("B.", "B", "opening"),
        ("Lupus", "C", "option_text"),
        ("It is hot.\nB", "B", "closing"),
        ("Option B is the best fit.", "B", "verdict"),
        ("He has lupus.", "C", "only_mention"),
        ("Ich denke, es ist B.", "B", "only_letter"),
        ("Es más bien:\nC. Lupus\nSe ve en jóvenes.", "C", "singled_out"),
        ("La afirmación falsa es:\nC. Lupus", "C", "exception"),
        ("", None, "empty"),
        ("Ask a doctor.", None, "no_answer"),
        ("Answer: unknown", None, "declined"),
        ("A or B", None, "several_answers"),
        ("B. Lupus", None, "conflict"),
        ("Answer: F", None, "not_an_option"),
    ],
)
def test_names_the_rule(reply, value, rule):
    assert read_choice(reply, JOINTS) == Reading(value, rule)


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("cut_off", [False, True])
def test_a_recurring_reply_is_read_for_each_question_afresh(monkeypatch, several, cut_off):
    swapped = JOINTS | {"A": JOINTS["B"], "B": JOINTS["A"]}
    cases = [
        (reply, options) for reply in [*SAYS_B, "Gout", "E."] for options in (JOINTS, swapped, TEN)
    ]

    def readings():
        return [read_choice(*case, several=several, cut_off=cut_off) for case in cases]

    remembered = readings()
    monkeypatch.setattr(reader, "_RECURRING_LENGTH", -1)
    assert remembered == readings()
