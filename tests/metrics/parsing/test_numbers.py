import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgauge.metrics.parsing.numbers.reader import read_value
from medgauge.metrics.parsing.numbers.values import Notation, amount

QUESTION = "A man of 83 weighs 67 kg. What is the patient's creatinine clearance in mL/min?"
NUMBERS = {
    "38.2": [
        "38.2",
        "38.20 mL/min",
        "**38.2 mL/min/1.73 m²**",
        "38.2 mL/min per 1.73 m2.",
        "≈ 38,2",
        "38.2%",
        "3.82e1",
        r"$\boxed{38.2 \text{ mL/min/1.73 m}^2}$",
        r"\[ \boxed{3.82 \times 10^{1}} \]",
        "<answer>38.2</answer>",
        '{"answer": 38.2}',
        '```json\n{"steps": "140 - 83 = 57, the answer is 57 x 0.67", "answer": "38.2 mL/min"}```',
        "<think>It may be 40.</think>38.2",
        "Answer: 38.2 (normal is 90 to 120)",
        "Final answer:\n\n38.2 mL/min",
        "The answer is 38.2, which is below 60.",
        "Answer: (140 - 83) × 67 / 100 = 38.2",
        "38.2 mL/min\n\nHe is 83 years old and weighs 67 kg.",
        "The creatinine clearance is 38.2 mL/min. His creatinine is 1.4 mg/dL.",
        "The patient's creatinine clearance is approximately 38.2. A normal clearance is 100.",
        "Age: 83\nWeight: 67 kg\nCrCl = (140 - 83) * 67 / (72 * 1.4) = 38.2 mL/min",
        "1. Age is 83.\n2. Weight is 67.\n\nTherefore, for this 67 kg man, it is about **38.2**.",
        "So the BMI is 22.4.\nCrCl = 57 × 67 / 100 ≈ 38.2\nThis means stage 3 disease.",
        "Age is 83 and weight is 67. The creatinine clearance is:\n\n38.2 mL/min",
        "The answer is 40. Wait, that is wrong. It should be 38.2.",
        "For this 83-year-old I get 38.2.",
        "Let me work it out.\nAge in months = 83 × 12 = 996\n\n**38.2**",
        "38.2\n\nValues used:\nAge = 83\nWeight = 67 kg",
        "38.2 mL/min\n\nThis uses the ideal weight: IBW = 50 + 2.3 × (67 - 60) = 66.1 kg.",
        "40\n\nLet me check. The clearance is 38.2 mL/min.",
        "The clearance is 38.2 mL/min. So the CKD stage is 3.",
        "清除率为38.2 mL/min。",
        "38.2\n\nQuestion: What is 2 + 2?\nAnswer: 4",
    ],
    "4": [
        "4.",
        "4 points",
        "Four",
        "+4",
        "4 out of 9",
        "CHA2DS2-VASc score: 4",
        "The CURB-65 score is 4.",
        "The score is 4.\n- Age = 2\n- Diabetes = 1\n- Stroke = 1",
        "- Age: 2 points\n- Diabetes: 2 points\n\nTotal: 4 points",
        "Answer: 4 points, with a 4.8% risk a year",
        "- Age score: 2\n- HTN score: 1\n- CHF score: 1\n\n**4**",
        "- CHF: 1\n- HTN: 1\n- Age: 2\n\n4",
        "4\n\nBreakdown:\nCHF = 1\nHTN = 1\nAge = 2",
        "4\n\n- Age score: 2\n- HTN score: 1\n- CHF score: 1",
        "Total score: 4\n- 1 point",
        "The CHA2DS2-VASc score is 4. Therefore, his annual stroke risk is 4.8%.",
        "Total score: 4\nThe maximum score is 9.",
        "Total score = 1 + 1 + 2 = 4",
    ],
    "-2.5": ["-2.5", "−2.5 L", "Answer: -2.5", "minus 2.5", "The result is –2.5 mEq/L."],
    "1500": ["1,500 mL", r"\boxed{1{,}500}", r"\boxed{1\,500}", "1.5 thousand", "1.5 × 10³"],
    "0.247": ["0.247%", ".247", "0,247"],
    "250": ["250 × 10⁹/L", "250 x 10^9/L"],
    "0": ["0", "-0.0", "zero"],
}
NO_NUMBER = [
    *("", "N/A", "I do not know.", "No one can tell.", "36-40", "36 to 40", "4 or 5", "38 ± 2"),
    *("Answer: 4 or 5", r"\boxed{4} or \boxed{5}", "Answer: 4 (or 5)", "Answer: 4, maybe 5"),
    *("between 36 and 40", "> 60", "Answer: less than 15", "3 or more", "1\n2\n3\n4", "1, 2, 3"),
    *("57 * 67 / 100", "2*3", "2**3", "2 * 2", "2^3", "1/2", "sqrt(16)", "2 × (3 + 4)"),
    r"\boxed{\frac{1}{2}}",
    '{"answer": "__import__(\'os\').getpid() + 1 + 2"}',
    "He is 83 and weighs 67 kg.",
    "The patient weighs 67 kg.",
    "It cannot be calculated without 1 more value.",
    "Answer: To work it out for a man of 83, we need his creatinine.",
    "<think>The answer is 38.2",
]


@pytest.mark.parametrize(
    ("reply", "value"), [(reply, value) for value, replies in NUMBERS.items() for reply in replies]
)
def test_a_number_is_read(reply, value):
    assert read_value(reply, Notation(), question=QUESTION).value == value


@pytest.mark.parametrize("reply", NO_NUMBER)
def test_nothing_is_guessed_or_calculated(reply):
    assert read_value(reply, Notation(), question=QUESTION).value is None


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("38", None),
        ("Answer: 38.", None),
        ("CrCl = 57 × 67 = 3819, and then we", None),
        ("\\boxed{38.2}\nThis means that", "38.2"),
        ("38.2\nThis means that", "38.2"),
    ],
)
def test_a_cut_reply_counts_only_if_its_answer_was_finished(reply, value):
    assert read_value(reply, Notation(), cut_off=True).value == value


@pytest.mark.parametrize(
    ("reply", "unit", "value"),
    [
        ("0.5 g", "mg", "500"),
        ("500", "mg", "500"),
        ("500 µg", "mg", "0.5"),
        ("1 g/L", "mg/dL", "100"),
        ("42 days", "weeks", "6"),
        ("30 mg", "mg/day", "30"),
        ("2 m", "m2", "2"),
        ("100 mcg/day", "mg", "0.1"),
        ("0.3 g per day", "mg", "300"),
        ("0.3 g", "mg/day", "300"),
        ("140 mmol/L", "mEq/L", "140"),
        ("500\nDay 1 needs more.", "mg", "500"),
        ("300 mL", "mg", None),
        ("5 mg/kg", "mg", None),
        ("24 mg/h", "mg/day", None),
    ],
)
def test_a_number_is_converted_to_the_unit_that_was_asked_for(reply, unit, value):
    assert read_value(reply, Notation(unit=unit)).value == value


@pytest.mark.parametrize(
    ("reply", "order", "value"),
    [
        ("2031-04-02", None, "2031-04-02"),
        ("4/2/2031", "mdy", "2031-04-02"),
        ("04.02.2031", "dmy", "2031-02-04"),
        ("04/02/2031", None, None),
        ("25/04/2031", None, "2031-04-25"),
        ("02/30/2031", "mdy", None),
        ("April 2nd, 2031", None, "2031-04-02"),
        ("She is due on 2 Apr 2031.", None, "2031-04-02"),
        ("Her period began on 6/26/2030. So the due date is 4/2/2031.", "mdy", "2031-04-02"),
        ("4/2/2031 or 4/3/2031", "mdy", None),
        ("2-3 April 2031", None, None),
        ("2031", None, None),
    ],
)
def test_a_date_is_read(reply, order, value):
    assert read_value(reply, Notation("date", order)).value == value


@pytest.mark.parametrize(
    ("reply", "days"),
    [
        *[
            (reply, 7 * 31 + 2)
            for reply in (
                *("('31 weeks', '2 days')", "(31 weeks, 2 days)", "31w2d", "31+2", "(31, 2)"),
                *("31 2/7 weeks", '{"weeks": 31, "days": 2}', '{"answer": "(31 weeks, 2 days)"}'),
                "219 days have passed, so she is at 31 weeks and 2 days.",
            )
        ],
        ("31 weeks", 7 * 31),
        ("5 days", 5),
        *[(reply, None) for reply in ("31.3 weeks", "31-32 weeks", "31", "31+2 or 31+3")],
    ],
)
def test_weeks_and_days_are_read(reply, days):
    value = read_value(reply, Notation("weeks")).value
    assert (value and amount(value, "weeks")) == days


PIECES = [*"0159.,-+=/^()[]{} \n:", "e", "answer", " is ", "\\boxed", " weeks", "so ", "one", "mg"]


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.booleans())
def test_any_reply_gives_a_comparable_value_or_none(reply, cut_off):
    for form in ("number", "date", "weeks"):
        value = read_value(reply, Notation(form, unit="g"), cut_off=cut_off).value
        assert value is None or amount(value, form).is_finite()


@pytest.mark.slow
@pytest.mark.parametrize("loop", ["1", "1 ", "is 1 = ", "Answer: 1, ", "(", "\n1", "1,000"])
def test_a_model_in_a_loop_is_read_quickly(loop):
    start = time.process_time()
    read_value(loop * 50_000, Notation(), question=QUESTION)
    assert time.process_time() - start < 3
