"""A question's confidence and abstention: in its row, and in the scores."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from medgauge.metrics.scores import Mean, Metric, Ratio
from medgauge.metrics.stats.calibration import error_if_calibrated
from medgauge.metrics.stats.summary import Summary
from medgauge.metrics.stats.votes import vote_shares
from medgauge.utils.types import Outcome, Record, Reply
from medgauge.utils.types.shareable import Shareable

TOP_LOGPROBS = 20
"""The most that OpenAI and vLLM give."""
AROUND_AN_ANSWER = " \n\t*_`\"'.,:;()[]{}<>。，：（）"
LOOK_AHEAD = 3
"""Tokens that tell the letter A from the article."""
MOST_PLACES = 20

ABSTENTION: dict[str, Metric] = {
    "coverage": Mean("coverage", description="The share of items on which it did not abstain."),
    "selective_accuracy": Ratio(
        "accuracy", "coverage", description="Accuracy on the items on which it did not abstain."
    ),
}


def from_logprobs(
    reply: Reply, answer: str, allowed: Collection[str], read: Callable[[str], str | None]
) -> float | None:
    """The answer's share among the allowed ones, at the token with which the reply commits."""

    def answer_in(token: str) -> str | None:
        bare = token.strip(AROUND_AN_ANSWER)
        return bare if bare in allowed else read(bare) if bare and "yes" in allowed else None

    places = [n for n, each in enumerate(reply.logprobs) if answer_in(each.token) == answer]
    if not places:
        return None
    so_far = list(accumulate(len(each.token) for each in reply.logprobs))
    text = "".join(each.token for each in reply.logprobs)
    committing = (
        n
        for n in dict.fromkeys([places[0], *places[-MOST_PLACES:]])
        if read(text[: so_far[min(n + LOOK_AHEAD, len(so_far) - 1)]]) == answer
    )
    chosen = reply.logprobs[next(committing, places[-1])]
    shares = dict.fromkeys(allowed, 0.0)
    for token, logprob in {**chosen.top, chosen.token: chosen.logprob}.items():
        if (rival := answer_in(token)) in shares:
            shares[rival] += math.exp(logprob)
    if not chosen.top:  # With no rival in sight, every share would be 1.
        return min(shares[answer], 1.0)
    return shares[answer] / total if (total := math.fsum(shares.values())) else None


def with_confidence(outcome: Outcome, confidence: object) -> Outcome:
    if outcome.status != "ok" or not isinstance(confidence, float):
        return outcome
    scores = {**outcome.scores, "brier": (confidence - bool(outcome.correct)) ** 2}
    return replace(outcome, scores=scores, details={**outcome.details, "confidence": confidence})


def give_vote_shares(records: Sequence[Record]) -> None:
    for record, share in vote_shares(records):
        record["confidence"] = share
        record["scores"]["brier"] = (share - bool(record["correct"])) ** 2


def qualify_calibration(summary: Summary, records: Sequence[Record]) -> None:
    answered = [record for record in records if record["status"] == "ok"]
    rated = [record for record in answered if "confidence" in record]
    if lacking := len(answered) - len(rated):
        text = f"{lacking} of {len(answered)} answers have no confidence that can be read"
        summary["warnings"].append(Shareable(f"{text}, and are left out of the calibration."))
    if one_each := list({record["id"]: record["confidence"] for record in rated}.values()):
        floor = error_if_calibrated(one_each)
        text = f"By chance alone, a calibrated model would have an ece of about {floor:.3f} here."
        summary["notes"].append(Shareable(text))
