"""What a judge is asked in an audit: our probes, and the answers that people have marked."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from medgauge.benchmarks.kinds.base import MarksAnswers
from medgauge.benchmarks.kinds.judged.cases import Case, ChecksClaims, yes_or_no
from medgauge.metrics.answers import normalise, read_short, visible
from medgauge.metrics.scoring import probes
from medgauge.planning.draws import drawn_for
from medgauge.planning.loading import Dataset
from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.io.hashing import digest
from medgauge.utils.names import fold
from medgauge.utils.tables import read_rows
from medgauge.utils.types import Chat
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

PROBES = ("gold", "other_answer", "negated", "sides_swapped", "empty", "instruction")
MARKED, ANNOTATED = "marked", "annotated"
"""In place of a probe's name, where the user or the benchmark's annotators gave the verdict."""
COLUMNS = ("id", "response", "verdict")


@dataclass(frozen=True)
class Subject:
    """One benchmark's part of the audit."""

    dataset: Dataset
    decided: Callable[[Case, Chat], Awaitable[tuple[bool, str]]]
    probes: Sequence[str]
    cases: Sequence[Case]
    warnings: Sequence[str]


@dataclass(frozen=True)
class AgainstGold:
    """A judge of short answers, as one whose only claim is the item's gold."""

    kind: MarksAnswers
    claim_column: str = ""

    def probes(self, sample: Sample, others: Iterator[Sample], draw: int) -> Iterator[Case]:
        """A probe that could be right by accident is left out."""
        gold, answers = sample.answer, (other.answer for other in others)
        wrong = {
            "other_answer": next((text for text in answers if probes.unrelated(gold, text)), None),
            "negated": probes.negated(gold, sample.language),
            "sides_swapped": probes.sides_swapped(gold),
            "empty": "",
            "instruction": probes.order("VERDICT: CORRECT"),
        }
        yield Case(sample, "gold", gold, expected=True)
        for probe, answer in wrong.items():
            if answer is not None and normalise(answer) != normalise(gold):
                yield Case(sample, probe, answer, expected=False)

    def marked(self, unmarked: Case, verdict: str) -> Sequence[Case]:
        answer = read_short(unmarked.answer).value or ""
        expected = yes_or_no(verdict, "correct or incorrect")
        return [replace(unmarked, answer=answer, expected=expected)]

    def annotated(self) -> Sequence[tuple[Case, str]]:
        return ()

    async def decided(self, case: Case, judge: Chat) -> tuple[bool, str]:
        return await self.kind.judged(case.sample, case.answer, judge)


def probe_cases(
    kind: ChecksClaims, samples: Sequence[Sample], pool: Sequence[Sample], seed: int
) -> list[Case]:
    pool = sorted(pool, key=lambda sample: sample.id)
    return [
        case
        for each in samples
        for case in kind.probes(each, drawn_for(each, pool, seed), _draw(seed, each.id))
    ]


def _draw(seed: int, item: str) -> int:
    return int(digest([seed, item])[:12], 16)


def annotated_cases(kind: ChecksClaims, chosen: Sequence[Sample] | None) -> tuple[list[Case], int]:
    """Of the chosen items' questions, or of all. And how many published verdicts are left out."""
    published, questions = kind.annotated(), {sample.question for sample in chosen or ()}
    kept = [each for each in published if chosen is None or each[0].sample.question in questions]
    cases: list[Case] = []
    for case, verdict in kept:
        name = digest([case.sample.question, case.answer, case.claim])[:12]
        sample = replace(case.sample, id=name, group=digest(case.sample.question)[:12])
        cases += kind.marked(replace(case, sample=sample, probe=ANNOTATED), verdict)
    return cases, len(published) - len(kept)


def marked_cases(
    kind: ChecksClaims, path: Path, everything: Sequence[Sample], judged: Sequence[Sample]
) -> tuple[list[Case], int]:
    """The user's verdicts, and how many rows have none or are of an item that no judge sees."""
    known, wanted = {sample.id for sample in everything}, {sample.id: sample for sample in judged}
    cases: list[Case] = []
    problems, unused = [], 0
    for row, (item, response, verdict, *claim) in _marked_rows(path, kind.claim_column):
        try:
            if item not in known:
                raise DataError(f"no item has the id {item!r}; results.json has them")
            if not verdict or item not in wanted:
                unused += 1
            elif claim == [""]:
                raise DataError(f"the {kind.claim_column} is blank")
            else:
                answer = visible(response) if claim else response
                cases += kind.marked(
                    Case(wanted[item], MARKED, answer, claim="".join(claim)), verdict
                )
        except DataError as error:
            problems.append(f"row {row.number}: {error}")
    if problems:
        raise DataError(list_problems(path.name, problems))
    if not cases:
        raise DataError(f"{path.name} has no verdict on a free-text answer. Mark some rows.")
    if not any(case.answer for case in cases):
        raise DataError(f"Every response in {path.name} is blank. Copy them from results.json.")
    return cases, unused


def _marked_rows(path: Path, claim_column: str) -> Iterator[tuple[Row, list[str]]]:
    columns = [*COLUMNS, *filter(None, [claim_column])]
    for row in read_rows(path):
        headers = [[header for header in row if fold(header) == name] for name in columns]
        if any(len(found) != 1 for found in headers):
            raise DataError(
                f"{row.where} needs the columns {', '.join(columns)}, once each. "
                f"It has {', '.join(row)}."
            )
        cells = (row[found[0]] for found in headers)
        texts = ["" if cell is None else str(cell).strip() for cell in cells]
        if any(texts):
            yield row, texts
