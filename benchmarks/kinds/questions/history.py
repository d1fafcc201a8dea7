"""A question that comes after earlier turns, which a sample holds as `data["history"]`."""

from collections.abc import Sequence

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.utils.types import Message, Part
from medgauge.utils.types.messages import Role
from medgauge.utils.types.samples import Sample

TURN_BREAK = "\ud800"
"""Half a character, which no cell may hold."""


def chat_of(benchmark: Benchmark, sample: Sample, prompt: str) -> Sequence[Message]:
    """A chat's earlier turns go first, each with the images whose places it marks."""
    if not (history := sample.data.get("history")):
        return [benchmark.turn(prompt, sample.images)]
    speakers: list[Role] = [*(speaker for speaker, _ in history), "user"]
    texts = [*(text for _, text in history), prompt]
    opening = speakers.index("user")
    turns: list[list[Part]] = [[text] for text in texts[:opening]] + [[]]
    for part in benchmark.turn(TURN_BREAK.join(texts[opening:]), sample.images).parts:
        first, *later = part.split(TURN_BREAK) if isinstance(part, str) else [part]
        turns[-1].append(first)
        turns += [[text] for text in later]
    return [
        Message(speaker, tuple(part for part in parts if part != ""))
        for speaker, parts in zip(speakers, turns, strict=True)
    ]
