import pytest

from medgauge.metrics.answers import (
    normalise,
    read_short,
    read_yes_no,
    token_overlap,
    visible,
    yes_or_no,
)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *[(reply, "yes") for reply in ["Yes", "YES.", "**Yes**", r"\boxed{\text{yes}}", "是的。"]],
        *[(reply, "no") for reply in ["no", "No.", "No it is not", "不是", "否", "no.</think>"]],
        ("Yes, there is a nodule", "yes"),
        ("Yes, with no lesion.", "yes"),
        ("Based on the image, yes, it is.", "yes"),
        ("No nodule is seen. So the answer is yes.", "yes"),
        ("The heart is large.\n\nYes", "yes"),
        ("The heart is small. Therefore, no.", "no"),
        ('The answer to your question is "no".', "no"),
        ('{"answer": false}', "no"),
        ("Yes. Wait, the answer is no.", "no"),
        ("No\nQuestion: Is it a CT?\nAnswer: Yes", "no"),
        ("答案：不是", "no"),
        ("没有，图中未见肿块。", "no"),
        *[(reply, None) for reply in ["", "Yes or no", "Answer: yes/no", "Maybe", "Normal"]],
        ("The image is abnormal", None),
        ("I cannot tell", None),
        ("No nodule is seen.", None),
        ("The answer is no longer clear.", None),
        ("I cannot say yes or no.", None),
        ("Is it dense? Yes. Is it round? Hard to say.", None),
        ("不确定", None),
        ("有可能", None),
        ("是否存在肿块无法判断", None),
        ("<think>Yes, it is", None),
    ],
)
def test_yes_no(reply, value):
    assert read_yes_no(reply).value == value


@pytest.mark.parametrize(
    ("question", "reply", "value"),
    [
        ("片中包含胆囊吗?", "包含", "yes"),
        ("片中包含胆囊吗?", "片中不包含胆囊。", "no"),
        ("片中包含胆囊吗?", "不包含胆囊", "no"),
        ("片中包含胆囊吗?", "胆囊", None),
        ("胆囊正常吗？", "正常", "yes"),
        ("胆囊正常吗？", "不正常", "no"),
        ("胆囊是异常的吗？", "不正常", "yes"),
        ("胆囊是异常的吗？", "健康", "no"),
        ("胆囊正常还是异常？", "正常", None),
        ("心影增大吗？", "不增大", "no"),
        ("胆囊有没有结石？", "没有结石", "no"),
        ("Is there a fracture?", "There is no fracture.", "no"),
        ("Is there a fracture?", "No evidence of fracture.", "no"),
        ("Is there a fracture?", "There is a fracture of the radius.", "yes"),
        ("Is there a fracture?", "There is no way to tell.", None),
        ("Is the bone normal?", "No fracture is seen.", None),
    ],
)
def test_a_reply_that_echoes_the_question(question, reply, value):
    assert read_yes_no(reply, question=question).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [("Yes, there is a", "yes"), ("No", None), ("Maybe the answer is yes, but", None)],
)
def test_yes_no_cut_off(reply, value):
    assert read_yes_no(reply, cut_off=True).value == value


def test_golds_that_are_yes_or_no():
    yes = ["Yes", "yes.", "是的", "是", "有", "包含", "可以", "存在", "健康"]
    no = ["No", "不是", "否", "没有", "不包含", "不可以", "不正常"]
    assert {yes_or_no(gold) for gold in yes} == {"yes"}
    assert {yes_or_no(gold) for gold in no} == {"no"}
    assert {yes_or_no(gold) for gold in ["Lung", "no effusion", "肝脏", "T2", ""]} == {None}
    assert yes_or_no("健康", "胆囊的状态如何?") is None


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Left lung.", "Left lung."),
        ("<think>Liver?</think> Spleen", "Spleen"),
        (r"It is dense. \boxed{\text{left lung}} The answer is based on size.", "left lung"),
        (r"\boxed{2.5 \text{ cm}}", "2.5 cm"),
        ("<answer> E. coli </answer>", "E. coli"),
        ("**Answer:** HLA-B*27\nIt is linked to spondylitis.", "HLA-B*27"),
        ("The answer is E. coli. It is common.", "E. coli"),
        ("Answer: Hepatitis A. It spreads by food.", "Hepatitis A"),
        ("Answer:\n- liver\n- spleen", "- liver\n- spleen"),
        (r'{"answer": "\u809d", "why": "si', "肝"),
        ('{"answer": 2.50}', "2.50"),
        ('{"answer": ["liver", "spleen"]}', "liver, spleen"),
        ("Final answer: The answer is **MRI**, because of the contrast.", "MRI"),
        ("Liver. This answer is based on shape.", "Liver. This answer is based on shape."),
        ("答案：肝脏。因为", "肝脏"),
        ("Answer: liver\nQuestion: Which side?\nAnswer: left", "liver"),
        *[(reply, None) for reply in ["", "<think>The liver", r"\boxed{}"]],
    ],
)
def test_short(reply, value):
    assert read_short(reply).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("The left", None),
        ("Answer: left lo", None),
        (r"\boxed{left lo", None),
        ('{"answer": "left lo', None),
        ('{"answer": "liver"', "liver"),
        ("Answer: left lobe. It is", "left lobe"),
    ],
)
def test_short_cut_off(reply, value):
    assert read_short(reply, cut_off=True).value == value


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("<think>a</think> b", "b"),
        ("a</think>b", "b"),
        ("b<think>a", "b"),
        ("<think>a</think>b <THINKING>a</THINKING>c", "b c"),
        ("<unused94>thought a<unused95>b", "b"),
        ("## Thinking\na\n## Final Response\nb", "b"),
        ("**size** <5 mm", "**size** <5 mm"),
    ],
)
def test_visible(reply, shown):
    assert visible(reply) == shown


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("T2 FLAIR", "t2 flair"),
        ("Liver.", "**the liver**"),
        ("A nodule in the lung", "nodule in lung"),
        ("X-ray", "x ray"),
        ("ＣＴ", "ct"),
        ("5mg", "5 mg"),
        ("1,000", "1000"),
        (".5", "0.5"),
        ("Two", "2"),
        ("Ménière’s", "menieres"),
        ("−1", "-1"),
        ("<=5", "≤ 5"),
        ("肝脏。", "肝脏"),
    ],
)
def test_same_normal_form(one, other):
    assert normalise(one) == normalise(other) != ""


@pytest.mark.parametrize(
    "answers",
    [
        ["2.5", "25", "2 5", "2-5", "2/5", "2:5"],
        ["-1", "1", "+1", "1+", "1%"],
        ["hepatitis A", "hepatitis", "hepatitis A virus", "hepatitis virus"],
        ["CD4+", "CD4-", "CD4"],
        ["HER2 (-)", "HER2 (+)", "HER2"],
        ["<5", ">5", "5", "≤5"],
        ["A", "A+", "A-", "", "+", "-"],
        ["A wave", "wave", "A positive", "positive", "A and B", "and B"],
        ["10²", "102"],
    ],
)
def test_different_answers_stay_apart(answers):
    assert len({normalise(answer) for answer in answers}) == len(answers)


def test_token_overlap():
    assert token_overlap("left", "left lung") == pytest.approx((1, 1 / 2, 2 / 3))
    assert token_overlap("no no no effusion", "no effusion") == pytest.approx((1 / 2, 1, 2 / 3))
    assert token_overlap("左肺", "右肺") == (0.5, 0.5, 0.5)
    assert token_overlap("", "lung") == token_overlap("", "") == (0, 0, 0)
