"""A cell of chat turns, as the files for training and testing chat models spell them."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from medgauge.benchmarks.tables.cells import text_of, unpacked
from medgauge.utils.errors import DataError
from medgauge.utils.types import Json

Speaker = Literal["system", "user", "assistant"]

SPEAKER_KEYS = ("role", "from", "speaker", "author", "sender", "type")
TEXT_KEYS = ("content", "value", "text", "parts", "message", "utterance")
SPEAKERS: Mapping[str, Speaker] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai"), "assistant"),
}
# For an object that holds a whole exchange, as {"human": ..., "assistant": ...}.
SIDES: Mapping[str, Speaker] = {**SPEAKERS, "input": "user", "output": "assistant"}
PICTURE_KEYS = ("image_url", "image", "source", "inline_data", "inlinedata", "url", "path", "data")
PICTURE_TAG = re.compile(r"(?:Picture \d+: ?)?<img>([^<>]+)</img>")
"""Qwen-VL's files give a picture's path inside the text."""


class Turn(NamedTuple):
    speaker: Speaker
    text: str


class Dialogue(NamedTuple):
    history: Sequence[Turn]
    question: str
    """The last turn of the user."""
    reply: str
    pictures: Sequence[object]
    """Those that the turns themselves hold or name, each as an `image` cell would."""


def holds_turns(cell: object) -> bool:
    turns = unpacked(cell)
    if not isinstance(turns, list) or not turns:
        return False
    try:
        return any(speaker == "user" for turn in turns[:3] for speaker, _ in _spoken(turn))
    except DataError:
        return False


def read_dialogue(cell: object) -> Dialogue:
    entries = unpacked(cell)
    if not isinstance(entries, list):
        raise DataError("the row has no list of chat turns, as the other rows do")
    pictures: list[object] = []
    spoken = [each for entry in entries for each in _spoken(entry)]
    turns = [Turn(speaker, _text(content, pictures)) for speaker, content in spoken]
    turns = [turn for turn in turns if turn.text or turn.speaker != "system"]
    reply = turns.pop().text if turns and turns[-1].speaker == "assistant" else ""
    if not turns or turns[-1].speaker != "user":
        raise DataError("the chat must end with a turn of the user, and then the right reply")
    return Dialogue(turns[:-1], turns[-1].text, reply, pictures)


def _spoken(entry: object) -> list[tuple[Speaker, object]]:
    """One turn, or both sides of an exchange."""
    if isinstance(entry, list) and len(entry) == 2 and str(entry[0])[:20].lower() in SPEAKERS:
        entry = {"role": entry[0], "content": entry[1]}
    fields = _lowered(entry)
    said = next((fields[key] for key in SPEAKER_KEYS if key in fields), None)
    if isinstance(said, str):
        if (speaker := SPEAKERS.get(said.strip().lower())) is None:
            raise DataError(f"the speaker {said[:30]!r} is none of system, user and assistant")
        return [(speaker, next((fields[key] for key in TEXT_KEYS if key in fields), None))]
    sides = [(speaker, fields[key]) for key, speaker in SIDES.items() if key in fields]
    if not sides:
        raise DataError('a chat turn must look like {"role": "user", "content": "..."}')
    return sorted(sides, key=lambda side: ("system", "user", "assistant").index(side[0]))


def _lowered(entry: object) -> Json:
    """Without the empty keys, which Parquet gives every object of a column."""
    items = entry.items() if isinstance(entry, dict) else ()
    return {str(key).lower(): value for key, value in items if value is not None}


def _text(content: object, pictures: list[object]) -> str:
    """With `<image>` where a picture stands, which is added to `pictures` if the turn has it."""
    texts = []
    for part in content if isinstance(content, list) else [content]:
        fields = _lowered(part)
        sort = str(fields.get("type", ""))
        if not isinstance(part, dict) or ("text" in fields and "image" not in sort):
            text = text_of(fields["text"] if fields else part, "a chat turn")
            pictures += PICTURE_TAG.findall(text)
            texts.append(PICTURE_TAG.sub("<image>", text))
        elif "image" in sort or (not sort and fields.keys() & PICTURE_KEYS):
            pictures += filter(None, [_picture(fields)])
            texts.append("<image>")
        else:
            raise DataError(f"a chat turn has a part that is no text or image: {sort[:30]!r}")
    return "\n".join(filter(None, texts))


def _picture(fields: Json) -> object:
    found = next((fields[key] for key in PICTURE_KEYS if key in fields), None)
    if isinstance(found, dict) and "bytes" not in found:
        inner = _lowered(found)
        return next((inner[key] for key in PICTURE_KEYS if key in inner), None)
    return found
