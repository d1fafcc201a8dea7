"""A kind of your own in one file: a doctor questions a patient, orders tests, and diagnoses."""

import re

from medgauge.benchmarks import (
    Benchmark,
    Mean,
    Options,
    Outcome,
    Sample,
    Text,
    Tool,
    View,
    dialogue,
    status_of,
    system,
    tool_result,
    user,
)

# Made-up cases. A real loader would give a `source`, and leave `rows` as it is.
CASES = [
    {"id": "toe", "story": "Your big toe is red and hot.", "accept": ["gout"], "urate": "high"},
    {"id": "thirst", "story": "You are always thirsty.", "accept": ["diabetes"], "glucose": "high"},
    {
        "id": "pale",
        "story": "You are tired and pale.",
        "accept": ["anaemia", "anemia"],
        "hb": "low",
    },
]
TESTS = ["urate", "glucose", "hb"]
ORDER_TEST = Tool(
    "order_test",
    "Orders one blood test, and gives its result.",
    {"type": "object", "properties": {"name": {"enum": TESTS}}, "required": ["name"]},
)
DIAGNOSIS = re.compile(r"DIAGNOSIS:(.+)")


class WorkupOptions(Options):
    turn_limit: int = 6
    """The most turns that the doctor gets."""


class Workup(Benchmark):
    name = "Workup"
    options: WorkupOptions
    model_needs = ["tools"]
    model_roles = ["patient"]

    def rows(self):
        return CASES

    def sample(self, row):
        results = {test: row.get(test, "normal") for test in TESTS}
        return Sample(row["story"], id=row["id"], gold=row["accept"], data=results)

    def default_prompts(self):
        return {
            "doctor": "Question the patient and order tests. End with DIAGNOSIS: and its name.",
            "patient": "You are a patient. {story} Answer the doctor in one sentence.",
        }

    def most_calls(self, sample):
        return self.options.turn_limit, 0

    async def solve(self, sample, model):
        doctor_sees = [system(self.prompt("doctor")), user("Hello, doctor.")]
        patient_sees = [system(self.prompt("patient", story=sample.question))]
        replies = []
        while True:
            reply = await model.ask(*doctor_sees, tools=[ORDER_TEST])
            replies.append(reply)
            if DIAGNOSIS.search(reply.text) or len(replies) >= self.options.turn_limit:
                return replies
            doctor_sees.append(reply.message)
            for call in reply.tool_calls:
                result = sample.data.get(str(call.arguments.get("name")), "There is no such test.")
                doctor_sees.append(tool_result(call, result))
            if not reply.tool_calls:
                patient_sees.append(user(reply.text))
                answer = await model.role("patient").ask(*patient_sees)
                patient_sees.append(answer.message)
                doctor_sees.append(user(answer.text))

    async def score(self, sample, replies, judge):
        stated = DIAGNOSIS.search(replies[-1].text)
        diagnosis = stated[1].strip(" .").lower() if stated else None
        correct = diagnosis in sample.gold
        ordered = [call.text for reply in replies for call in reply.tool_calls]
        scores = {"missed": float(not correct), "tests": len(ordered)}
        status = status_of(replies[-1], answered=bool(stated))
        return Outcome(status, diagnosis, correct, scores, details={"ordered": ordered})

    def metrics(self):
        return {
            "miss_rate": Mean(
                "missed", higher_is_better=False, description="The share of diagnoses missed."
            ),
            "tests": Mean(
                "tests",
                bounds=(0, float("inf")),
                higher_is_better=False,
                description="The mean number of tests ordered.",
            ),
        }

    def report_view(self, record, transcript):
        return View(
            item=[Text("Accepted", " or ".join(record["gold"]))],
            reply=[dialogue(transcript), Text("Diagnosis", record["prediction"])],
        )
