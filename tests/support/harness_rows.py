"""MedQA as lm-evaluation-harness asks it, and the log-likelihoods that the harness measured."""

import json
from dataclasses import replace

from tests.support.tiny_checkpoints_runs import request

MEDQA = "MedQA_USMLE/phrases_no_exclude_test.jsonl"
LETTERS = (" A", " B", " C", " D")


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def write_lines(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def context_of(row):
    options = "".join(f"{letter}. {text}\n" for letter, text in row["options"].items())
    return f"Question: {row['question']}\n{options}Answer:"


def measured(data, name, shots=0):
    """Each request, with the four sums that the harness gave. The examples are the last rows."""
    rows = lines_of(data / MEDQA)
    examples = rows[len(rows) - shots :]
    start = "".join(f"{context_of(row)} {row['answer_idx']}\n\n" for row in examples)
    return [
        (
            replace(request(start + context_of(rows[each["line"] - 1])), continuations=LETTERS),
            list(each["loglikelihoods"].values()),
        )
        for each in lines_of(data / "lm-eval" / f"{name}.jsonl")
    ]
