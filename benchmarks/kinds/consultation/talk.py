"""What was said in one consultation, and how it looks to each role."""

from collections.abc import Sequence
from itertools import groupby
from typing import TypedDict

from medgauge.utils.types import Message, Reply, user

DOCTOR, PATIENT, MEASUREMENT, SUMMARISER = "doctor", "patient", "measurement", "summariser"
EXAMINER = "examiner"
"""Speaks the fixed texts that only the doctor hears."""


class Turn(TypedDict):
    speaker: str
    text: str


class Talk(list[Reply]):
    """The doctor's replies, with all else that scoring needs to know of the consultation."""

    def __init__(self) -> None:
        super().__init__()
        self.turns: list[Turn] = []
        self.taken = 0
        """The doctor's own turns, without a greeting or a closing question."""
        self.hit_limit = False
        self.answers: dict[str, Reply] = {}
        """The doctor's replies that count, by form: `choice` or `open`."""
        self.closing: list[Turn] = []
        """What followed the talk. No request is made from it."""

    def say(self, speaker: str, text: str) -> None:
        self.turns.append({"speaker": speaker, "text": text})


def as_seen_by(role: str, turns: Sequence[Turn], *, named: bool) -> list[Message]:
    """The role's turns as the assistant's, and all between them as one, since templates insist.

    `named` puts each other speaker's name before their words.
    """

    def line(turn: Turn) -> str:
        is_named = named and turn["speaker"] not in (role, EXAMINER)
        return f"{turn['speaker'].capitalize()}: {turn['text']}" if is_named else turn["text"]

    heard = [turn for turn in turns if role == DOCTOR or turn["speaker"] != EXAMINER]
    messages = []
    for own, run in groupby(heard, key=lambda turn: turn["speaker"] == role):
        text = "\n\n".join(map(line, run))
        messages.append(Reply(text).message if own else user(text))
    return messages
