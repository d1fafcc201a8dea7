"""A classifier's file in --responses: a column of scores, or of 0 and 1, for each label."""

import json
import logging
import math
import re
from collections.abc import Collection, Mapping, Sequence

from medgauge.benchmarks.kinds.labels.options import USUAL_THRESHOLD, LabelOptions
from medgauge.metrics.parsing.labels import bare
from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.types import Reply
from medgauge.utils.types.rows import Row
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

WORDS = {
    **dict.fromkeys(["yes", "y", "true", "positive", "pos", "present"], 1.0),
    **dict.fromkeys(["no", "n", "false", "negative", "neg", "absent"], 0.0),
}
BLANKS = ("", "nan", "na", "n/a", "null", "none")
WORD_START = re.compile(r"(?<![^\W_])(?=[^\W_])|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")
DENIAL = re.compile(r"(?<![a-z])(?:no|non|not)[\W_]*$", re.IGNORECASE)


def number_of(cell: object) -> float | None:
    """None for a blank. Raises ValueError for what is neither a number nor a word for 0 or 1."""
    try:
        number = float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        text = str(cell).strip().casefold()
        if text in BLANKS or text in WORDS:
            return WORDS.get(text)
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    if math.isinf(number):
        raise ValueError(cell)
    return None if math.isnan(number) else number


def replies_of(
    rows: Mapping[str, Row],
    headers: Sequence[str],
    labels: Collection[str],
    known: Mapping[str, str],
    options: LabelOptions,
    *,
    exclusive: bool,
) -> dict[str, Reply]:
    """`labels` are those that are scored, and `known` the wordings of all that there are."""
    file = next(iter(rows.values())).file.name
    columns = {k: header for k, header in _columns(file, headers, known).items() if k in labels}
    only_one = exclusive and len(labels) == 2 and len(columns) == 1
    if (missing := [label for label in labels if label not in columns]) and not only_one:
        fix = " --labels scores only some." * bool(columns and not exclusive)
        raise DataError(
            f"{file} needs a column response, or for each label a column whose header is or ends "
            f"in it. It has none for {', '.join(missing)[:300]}.{fix} Its columns are "
            f"{', '.join(headers)[:300]}."
        )
    values = _values(file, rows, columns)
    seen = {value for held in values.values() for value in held.values()}
    if {value for value in seen if not 0 <= value <= 1} == {-1}:
        raise DataError(
            f"{file} holds -1 among values from 0 to 1. Leave the cell blank where there is no "
            "output, or a doubtful one."
        )
    if seen and not 0 <= min(seen) <= max(seen) <= 1:
        _check_other_scale(file, options, only_one=only_one, exclusive=exclusive)
    if only_one:
        for held in filter(None, values.values()):
            held[missing[0]] = 1 - sum(held.values())
    if not seen <= {0, 1}:
        return {item: Reply(in_lines(scores), scores=scores) for item, scores in values.items()}
    written = _the_class if exclusive else _the_findings
    return {item: Reply(written(decisions)) for item, decisions in values.items()}


def in_lines(scores: Mapping[str, float | None]) -> str:
    return "\n".join(f"{label}: {score:.4g}" for label, score in scores.items())


def _columns(file: str, headers: Sequence[str], labels: Mapping[str, str]) -> dict[str, str]:
    """A header goes to the longest label that it ends in, so `prob_No Edema` is not `Edema`'s."""
    names = {bare(text): label for label, text in labels.items()} | {bare(k): k for k in labels}
    columns: dict[str, str] = {}
    for header in headers:
        starts = (start.start() for start in WORD_START.finditer(header[:200]))
        start = next((start for start in starts if bare(header[start:]) in names), None)
        if start is None or DENIAL.search(header[:start]):
            continue
        label = names[bare(header[start:])]
        if columns.setdefault(label, header) != header:
            raise DataError(
                f"{file}: both {columns[label]!r} and {header!r} end in the label {label}. Keep "
                "the one that holds the model's output."
            )
    return columns


def _values(
    file: str, rows: Mapping[str, Row], columns: Mapping[str, str]
) -> dict[str, dict[str, float]]:
    values: dict[str, dict[str, float]] = {item: {} for item in rows}
    problems = []
    for item, row in rows.items():
        for label, header in columns.items():
            try:
                if (number := number_of(row.get(header))) is not None:
                    values[item][label] = number
            except ValueError:
                problems.append(f"row {row.number}: {header} is {row[header]!r:.40}, not a number")
    if problems:
        raise DataError(list_problems(file, problems))
    return values


def _check_other_scale(
    file: str, options: LabelOptions, *, only_one: bool, exclusive: bool
) -> None:
    if only_one:
        raise DataError(f"{file}: a single column for two classes must lie between 0 and 1.")
    if not exclusive and "threshold" not in options.model_fields_set:
        log.warning(
            Shareable(
                f"Some scores lie outside 0 to 1, yet findings are called above {USUAL_THRESHOLD}. "
                "That leaves AUROC and AUPRC right. For the other scores, set --threshold: 0 for "
                "logits, 50 for percentages."
            )
        )


def _the_findings(decisions: Mapping[str, float]) -> str:
    words = {label: "yes" if value else "no" for label, value in decisions.items()}
    return json.dumps(words, ensure_ascii=False) if words else ""


def _the_class(decisions: Mapping[str, float]) -> str:
    called = [label for label, value in decisions.items() if value]
    return called[0] if len(called) == 1 else ""
