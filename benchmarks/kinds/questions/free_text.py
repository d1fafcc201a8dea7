"""The scores of free-text answers, and what to say when the rules leave many undecided."""

from collections.abc import Sequence

from medgauge.metrics.answers import token_overlap
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.open_answers.match import UNDECIDED
from medgauge.metrics.scoring.open_answers.recall import token_recall
from medgauge.metrics.scoring.tallies import same_text
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.utils.types import Record, scored
from medgauge.utils.types.shareable import Shareable

FREE_TEXT = ("closed", "open")
UNDECIDED_SHARE = 0.1
"""Above this share of the free-text answers, the score says as much of wording as of medicine."""

OPEN_SCORES: dict[str, Metric] = {
    name: Mean(name, description=description)
    for name, description in {
        "open_accuracy": "Accuracy on the open questions.",
        "open_f1": "The mean F1 of an open answer's words and the gold's.",
        "open_exact": "The share of open answers that equal the gold once both are normalised.",
        "open_recall": "The mean share of the gold's words in an open answer, as in LLaVA-Med.",
    }.items()
}


def open_scores(prediction: str | None, gold: str, correct: bool) -> dict[str, float]:
    answer = prediction or ""
    return {
        "open_accuracy": float(correct),
        "open_f1": token_overlap(answer, gold)[2],
        "open_exact": float(same_text(answer, gold)),
        "open_recall": token_recall(answer, gold),
    }


def with_rule_counts(summary: Summary, records: Sequence[Record]) -> Summary:
    """Says what the rules made of the answers that were no exact match and met no judge."""
    free = [record for record in scored(records) if record.get("form") in FREE_TEXT]
    ruled = [record for record in free if "match" in record]
    if not ruled:
        return summary
    right = sum(bool(record["correct"]) for record in ruled)
    undecided = sum(record.get("match") == UNDECIDED.rule for record in ruled)
    said = (
        f"Of {len(free):,} free-text answers, the rules accepted {right:,} that were no exact "
        f"match. They could not decide {undecided:,}, which count as wrong."
    )
    if undecided > UNDECIDED_SHARE * len(free):
        advice = "The accuracy may be too low, and a judge is needed: add --use_llm_judge."
        summary["warnings"].append(Shareable(f"{said} {advice}"))
    else:
        summary["notes"].append(Shareable(said))
    return extended(summary, {"undecided": undecided})
