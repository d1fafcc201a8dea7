"""The three ways in which a talk can end, and the answer that a doctor's turn gives."""

import re
from typing import Literal

from medgauge.benchmarks.kinds.turns import spoken
from medgauge.metrics import answers
from medgauge.utils.types import Reply
from medgauge.utils.types.samples import Sample

Ending = Literal["diagnosis", "choice", "questions"]

READY, FINAL = "DIAGNOSIS READY", "Final Diagnosis"
STATEMENTS = ("box", "tag", "json", "label")
"""The rules of reading that find a choice even in a turn that ends on a question."""
PHRASES = ("phrase", "choosing")
_CONCLUDES = re.compile(r"\b(?:final|diagnosis is)\b|\bdiagnosis\W*:", re.IGNORECASE)
_MARKUP = " \t\n:*_"


def ends_talk(ending: Ending, sample: Sample, reply: Reply) -> bool:
    """An empty turn always does, since nobody can answer it."""
    text = spoken(reply)
    if ending == "diagnosis":
        return not text or READY in text
    if ending == "questions":
        return "?" not in text or FINAL in text
    return not text or chooses(sample, reply)


def chooses(sample: Sample, reply: Reply) -> bool:
    """A question may name an option, and so may "Describe any history of gout"."""
    reading, text = read_option(sample, reply), spoken(reply)
    if reading.value is None:
        return False
    if reading.rule in STATEMENTS:
        return True
    if reading.rule in PHRASES:
        return not text.rstrip(_MARKUP).endswith("?")
    return "?" not in text and (reading.rule != "only_mention" or bool(_CONCLUDES.search(text)))


def read_option(sample: Sample, reply: Reply) -> answers.Reading:
    if reply.finish == "rejected":
        return answers.Reading(None, "rejected")
    return answers.read_choice(reply.text, sample.options, cut_off=reply.finish == "length")


def diagnosis_in(turn: str) -> str | None:
    """What follows the marker, or else what goes before it."""
    before, marker, after = turn.rpartition(READY)
    return (after.strip(_MARKUP + ".") or before.strip(_MARKUP) or None) if marker else None
