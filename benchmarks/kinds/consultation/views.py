"""A consultation in the report: what each role was told, and then every turn."""

from collections.abc import Sequence
from typing import NotRequired, cast

from medgauge.benchmarks.kinds.consultation.talk import DOCTOR, Turn
from medgauge.utils.types import Record
from medgauge.utils.types.records import MODEL, Call
from medgauge.utils.types.views import Dialogue, Text, View


class _Row(Record):
    dialogue: list[Turn]
    open_prediction: NotRequired[str | None]


def consultation_view(record: Record, transcript: Sequence[Call]) -> View:
    row, options = cast(_Row, record), record.get("options", {})
    told = {
        DOCTOR if call["role"] == MODEL else call["role"]: message["content"]
        for call in transcript
        for message in call["messages"]
        if message["role"] == "system"
    }

    def in_full(answer: str | None) -> str | None:
        return f"{answer}. {options[answer]}" if answer and answer in options else answer

    return View(
        item=[
            Text("Gold", in_full(record["answer"])),
            *(Text(f"What the {role} was told", text, folded=True) for role, text in told.items()),
        ],
        reply=[
            Dialogue([(turn["speaker"], turn["text"]) for turn in row["dialogue"]]),
            Text("Answer read", in_full(record["prediction"])),
            Text("Free answer read", row.get("open_prediction")),
            Text("Judge", record.get("judge")),
        ],
    )
