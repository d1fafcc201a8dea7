"""Marking the mentions of one type of entity in a sentence, scored by exact spans."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from medgauge.benchmarks.kinds.written.base import Written, cut_short, written
from medgauge.metrics.parsing.mentions import Span, read_mentions
from medgauge.metrics.scores import FromTotals, Metric, Ratio
from medgauge.utils.errors import DataError
from medgauge.utils.tables import read_text
from medgauge.utils.types import Chat, Outcome, Record, Replies, status_of
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

PROMPT = """Repeat the sentence below exactly, and put each mention of a {entity} between \
<span class="{entity}"> and </span>. If it has none, repeat it unchanged. Reply with only the \
sentence.

{question}"""


def _found_twice_and_all(record: Record) -> tuple[float, float]:
    scores = record["scores"]
    return 2 * scores["found"], scores["marked"] + scores["mentions"]


SCORES: dict[str, Metric] = {
    "micro_f1": FromTotals(
        _found_twice_and_all,
        lambda totals: totals[:, 0] / totals[:, 1],
        description="The F1 of exact spans, from counts summed over all sentences.",
    ),
    "precision": Ratio("found", "marked", description="The share of marked spans that are exact."),
    "recall": Ratio("found", "mentions", description="The share of mentions marked exactly."),
}


class Entities(Written):
    """Reads CoNLL files: a token and B, I or O on each line, and an empty line after a sentence."""

    entity: str
    """What is to be marked, such as "disease"."""
    templates = {"entities": PROMPT}
    optional_fields = ["entity"]
    max_new_tokens = 1024
    brief_rows = True

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        # Not as a table, since a token may be a lone quotation mark.
        for file in files:
            lines = enumerate(map(str.split, read_text(file).split("\n")), 1)
            for is_sentence, run in groupby(lines, key=lambda line: bool(line[1])):
                if is_sentence:
                    numbers, cells = zip(*run, strict=True)
                    tokens, tags = [cell[0] for cell in cells], [cell[-1] for cell in cells]
                    yield Row({"tokens": tokens, "tags": tags}, file, numbers[0])

    def sample(self, row: Row) -> Sample:
        tokens, spans = list(row["tokens"]), _spans(row["tags"])
        marked = list(tokens)
        for start, end in spans:
            marked[start] = f'<span class="{self.entity}">{marked[start]}'
            marked[end - 1] += "</span>"
        return Sample(" ".join(tokens), answer=" ".join(marked), gold=list(map(list, spans)))

    def asked(self, sample: Sample) -> str:
        return self.prompt("entities", question=sample.question, entity=self.entity)

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply, tokens = replies[-1], sample.question.split()
        read = read_mentions(written(reply), tokens, cut_off=reply.finish == "length")
        spans, strays = read or ([], [])
        gold = set(map(tuple, sample.gold))
        found, marked = len(gold.intersection(spans)), len(spans) + len(strays)
        texts = [" ".join(tokens[start:end]) for start, end in spans] + strays
        return Outcome(
            status_of(reply, answered=read is not None),
            prediction=("; ".join(texts) or "none") if read else None,
            correct=read is not None and found == marked == len(gold),
            scores={"found": found, "marked": marked, "mentions": len(gold)},
            details={"spans": list(map(list, spans))} | cut_short(reply, answered=bool(read)),
        )

    def metrics(self) -> Mapping[str, Metric]:
        return SCORES


def _spans(tags: Sequence[str]) -> list[Span]:
    """An I that follows no mention opens one, as in the CoNLL scorer."""
    spans: list[Span] = []
    for place, tag in enumerate(tags):
        letter = tag.partition("-")[0]
        if letter not in ("B", "I", "O"):
            raise DataError(f"the tag {tag[:30]!r} is none of B, I and O")
        if letter == "I" and spans and spans[-1][1] == place:
            spans[-1] = (spans[-1][0], place + 1)
        elif letter != "O":
            spans.append((place, place + 1))
    return spans
