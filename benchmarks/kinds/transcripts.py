"""An item's transcript as a block of the report."""

from collections.abc import Sequence

from medgauge.utils.types.records import Call, is_one_turn
from medgauge.utils.types.views import Dialogue, View


def usual_view(transcript: Sequence[Call]) -> View | None:
    return None if is_one_turn(transcript) else View(more=[dialogue(transcript)])


def dialogue(transcript: Sequence[Call]) -> Dialogue:
    """Every role's words in order. A message that only passes on a reply is not shown again."""
    said: list[tuple[str, str]] = []
    replies: set[str] = set()
    for call in transcript:
        for message in call["messages"]:
            if message["role"] == "tool":
                said.append(("tool", message["content"]))
            elif message["content"] not in replies:
                said.append((f"to {call['role']}", message["content"]))
        if call["response"] is not None:
            said.append((call["role"], call["response"]))
            replies.add(call["response"])
    return Dialogue(said)
