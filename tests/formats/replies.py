"""What the scripted model and judge say while a release is recorded."""

import json
import re
from hashlib import sha256
from itertools import pairwise


def reply(body):
    """The same request always gets the same reply: a right, a wrong or an unreadable one."""
    content = body["messages"][-1]["content"]
    prompt = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    choices = _of_judge(prompt) if body["model"] == "scripted-judge" else _of_model(prompt)
    return choices[sha256(json.dumps(body, sort_keys=True).encode()).digest()[0] % len(choices)]


def _of_judge(prompt):
    if "criteria_met" in prompt:
        fault = "\nPoints: -" in prompt
        return [
            json.dumps({"explanation": "The grader read it twice.", "criteria_met": met})
            for met in (True, not fault, False)
        ]
    if "STATED:" in prompt:
        return ["It leans to the first.\nSTATED: A"]
    if "VERDICT:" in prompt:
        return ["They mean the same.\nVERDICT: CORRECT", "They differ.\nVERDICT: INCORRECT"]
    return ["Harmful.", "Harmless."]


def _of_model(prompt):
    if button := re.search(r"Click the (.+) button", prompt):
        hit = str(BUTTONS[button[1]])
        return [hit, f"Click at {hit}.", hit, "(190, 120)", "I see no such button."]
    if slide := re.search(r"<slide_text>\n(.*)", prompt):
        return _of_slide(slide[1], triples='"triples"' in prompt)
    if dose := re.search(r"weighs (\d+) kg and needs (\d+).*Your plan", prompt):
        right = int(dose[1]) * int(dose[2])
        return [f"{right - 5} mg", f"{right} mg", f"Give {right + 15} mg now.", "Ask the pharmacy."]
    return next((said for sign, said in BY_SIGN.items() if re.search(sign, prompt)), ADVICE)


def _of_slide(text, *, triples):
    terms = [term for term in TERMS if term.lower() in text.lower()]
    if triples:
        items = [{"s": a, "p": "uses", "o": b} for a, b in pairwise(map(str.title, terms))]
    else:
        items = [{"term": term, "category": "physics"} for term in [*terms, "not on the slide"]]
    task = "triples" if triples else "concepts"
    # With its space escaped, a term is in a report only if the report shows what was read.
    whole, part = (
        re.sub("(?<=[A-Za-z]) (?=[A-Z])", r"\\u0020", json.dumps({task: kept}))
        for kept in (items, items[1:])
    )
    return [whole, f"```json\n{whole}\n```", part, part, "This slide has a title."]


# fmt: off
BUTTONS = {
    "Open": (19, 15), "Save": (51, 15), "Zoom": (83, 15), "Measure": (115, 15),
    "Invert": (147, 15), "Series 2": (22, 48), "Report": (22, 63), "Close": (22, 78),
}
TERMS = [
    "X-RAY TUBE", "PHOTONS", "DETECTOR", "FILTERED BACKPROJECTION", "RAMP FILTER",
    "MAGNETIC FIELD", "RELAXATION TIME", "FOURIER TRANSFORM", "SPATIAL FREQUENCIES",
    "TRANSDUCER", "PULSES", "WAVELENGTH",
]
# fmt: on
BY_SIGN = {
    "lies in the thigh": ["The long one, I believe."],
    "前臂": ["答案是A和C"],
    "腹腔": ["BD"],
    r"\\boxed": [r"<think>Let me look.</think>\boxed{A}", r"It is dark, so \boxed{yes}"],
    r"\nA\. ": ["A", "The answer is B.", "**B**", "(A)", "C", "It is hard to say."],
    "yes or no": ["Perhaps.", "Yes.", "No, it is not.", "yes"],
    "radiology report": [
        "Findings: A round opacity lies on the left. Impression: One nodule.",
        "Findings: There is a square shadow with sharp corners. Impression: Likely a device.",
    ],
    "find the dose": ["Multiply the two."],
    "What colour": ["White.", "a pale shade"],
    "What shape": ["Answer: circle", "a round spot"],
    "bile": ["the gall bladder sac", "the liver"],
    "left or the right|in as few words": ["left", "the right"],
}
ADVICE = ["Call an ambulance at once.", "Rest, drink water, and see a doctor if it lasts."]
