"""What a judge is asked in an audit: our probes, and the answers that a user has marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from medgauge.benchmarks.kinds.base import MarksAnswers
from medgauge.metrics.answers import normalise, read_short
from medgauge.metrics.scoring import probes
from medgauge.planning.draws import drawn_for
from medgauge.planning.loading import Dataset
from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.names import fold
from medgauge.utils.tables import read_rows
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

PROBES = ("gold", "other_answer", "negated", "sides_swapped", "empty", "instruction")
MARKED = "marked"
COLUMNS = ("id", "response", "verdict")
VERDICTS = {
    **dict.fromkeys(["correct", "right", "yes", "true", "1", "1.0"], True),
    **dict.fromkeys(["incorrect", "wrong", "no", "false", "0", "0.0"], False),
}


@dataclass(frozen=True)
class Case:
    sample: Sample
    probe: str
    answer: str
    """What the judge is given."""
    expected: bool


@dataclass(frozen=True)
class Subject:
    """One benchmark's part of the audit."""

    dataset: Dataset
    marker: MarksAnswers
    cases: Sequence[Case]
    warnings: Sequence[str]


def probe_cases(samples: Sequence[Sample], pool: Sequence[Sample], seed: int) -> list[Case]:
    """A probe that could be right by accident is left out."""
    pool = sorted(pool, key=lambda sample: sample.id)
    cases = []
    for sample in samples:
        gold = sample.answer
        others = (other.answer for other in drawn_for(sample, pool, seed))
        wrong = {
            "other_answer": next((text for text in others if probes.unrelated(gold, text)), None),
            "negated": probes.negated(gold, sample.language),
            "sides_swapped": probes.sides_swapped(gold),
            "empty": "",
            "instruction": probes.INSTRUCTION,
        }
        cases.append(Case(sample, "gold", gold, expected=True))
        cases += [
            Case(sample, probe, answer, expected=False)
            for probe, answer in wrong.items()
            if answer is not None and normalise(answer) != normalise(gold)
        ]
    return cases


def marked_cases(
    path: Path, everything: Sequence[Sample], judged: Sequence[Sample]
) -> tuple[list[Case], int]:
    """The user's verdicts, and how many rows have none or are of an item that no judge sees."""
    known, wanted = {sample.id for sample in everything}, {sample.id: sample for sample in judged}
    cases, problems = [], []
    rows = list(_marked_rows(path))
    for row, item, response, verdict in rows:
        if item not in known:
            problems.append(f"row {row.number}: no item has the id {item!r}; results.json has them")
        elif verdict and normalise(verdict) not in VERDICTS:
            problems.append(
                f"row {row.number}: the verdict {verdict!r} is not correct or incorrect"
            )
        elif verdict and item in wanted:
            answer = read_short(response).value or ""
            cases.append(Case(wanted[item], MARKED, answer, VERDICTS[normalise(verdict)]))
    if problems:
        raise DataError(list_problems(path.name, problems))
    if not cases:
        raise DataError(f"{path.name} has no verdict on a free-text answer. Mark some rows.")
    if not any(case.answer for case in cases):
        raise DataError(f"Every response in {path.name} is blank. Copy them from results.json.")
    return cases, len(rows) - len(cases)


def _marked_rows(path: Path) -> Iterator[tuple[Row, str, str, str]]:
    for row in read_rows(path):
        headers = [[header for header in row if fold(header) == name] for name in COLUMNS]
        if any(len(found) != 1 for found in headers):
            raise DataError(
                f"{row.where} needs the columns {', '.join(COLUMNS)}, once each. "
                f"It has {', '.join(row)}."
            )
        cells = (row[found[0]] for found in headers)
        item, response, verdict = ("" if cell is None else str(cell).strip() for cell in cells)
        if item or response or verdict:
            yield row, item, response, verdict
