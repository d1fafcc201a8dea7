"""Answering a question by the log-likelihood of each allowed answer."""

import math
from collections.abc import Mapping, Sequence
from typing import cast

from medgauge.utils.types import Outcome, Reply
from medgauge.utils.types.golds import accepted
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.views import Table, TableRow

RANKED_FORMS = ("choice", "yesno", "scale")
LOWEST = -1e9
"""Stands for a probability of zero, since JSON has no infinity."""


def allowed_answers(sample: Sample, *, as_text: bool) -> dict[str, str]:
    """What the model would write for each answer that can be given."""
    if sample.form == "yesno":
        return {"yes": "yes", "no": "no"}
    return dict(sample.options) if as_text else {letter: letter for letter in sample.options}


def likeliest(answers: Mapping[str, str], loglikelihoods: Sequence[float]) -> Reply:
    """As a reply, so that a loader's own `score` can read it. A tie goes to the first."""
    if not loglikelihoods:
        return Reply("", finish="rejected")
    values = dict(zip(answers, loglikelihoods, strict=True))
    return Reply(max(values, key=values.__getitem__), loglikelihoods=loglikelihoods)


def probabilities(loglikelihoods: Mapping[str, float]) -> dict[str, float]:
    """Of each answer, given that one of them is written."""
    highest = max(*loglikelihoods.values(), LOWEST)
    odds = {a: math.exp(max(value, LOWEST) - highest) for a, value in loglikelihoods.items()}
    total = math.fsum(odds.values())
    return {answer: each / total for answer, each in odds.items()}


def ranked(sample: Sample, reply: Reply, *, as_text: bool) -> Outcome:
    answers = allowed_answers(sample, as_text=as_text)
    keys = ["accuracy", "closed_accuracy", *["accuracy_norm"] * as_text]
    details: dict[str, object] = {"form": sample.form, "rule": "loglikelihood"}
    if reply.finish == "rejected":
        return Outcome("rejected", None, False, dict.fromkeys(keys, 0.0), details)
    values = {a: max(v, LOWEST) for a, v in zip(answers, reply.loglikelihoods, strict=True)}
    shares = probabilities(values)
    details["loglikelihoods"] = values
    details["probabilities"] = shares
    details["confidence"] = max(shares.values())
    right = accepted(sample.answer, sample.gold)
    correct = reply.text in right
    scores = dict.fromkeys(keys, float(correct))
    if as_text:
        by_length = max(values, key=lambda answer: values[answer] / len(answers[answer]))
        scores["accuracy_norm"] = float(by_length in right)
    return Outcome("ok", reply.text, correct, scores, details)


def likelihood_table(row: Mapping[str, object]) -> Table:
    loglikelihoods, probabilities = (
        cast(Mapping[str, float], row[key]) for key in ("loglikelihoods", "probabilities")
    )
    rows = [
        TableRow(
            answer, [f"{value:.4g}", f"{probabilities[answer]:.3f}"], [0, probabilities[answer]]
        )
        for answer, value in loglikelihoods.items()
    ]
    return Table("Each answer's likelihood", ["Answer", "Log-likelihood", "Probability"], rows)
