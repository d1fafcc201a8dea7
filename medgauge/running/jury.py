"""A jury: the kind scores the reply once with each juror as its judge, and knows of no other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from medgauge.benchmarks import Benchmark
from medgauge.calls.conversation import Conversation
from medgauge.metrics.scores import Score
from medgauge.metrics.scoring.jury import combined
from medgauge.metrics.stats.agreement import alphas, unanimity
from medgauge.metrics.stats.intervals import in_words
from medgauge.metrics.stats.summary import estimates
from medgauge.results.types import Jury, Metrics
from medgauge.utils.errors import CallFailed
from medgauge.utils.types import UNSCORED, Outcome, Record, Replies, scored
from medgauge.utils.types.records import BULKY, Vote, jurors
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable


async def judged(
    benchmark: Benchmark, sample: Sample, replies: Replies, conversation: Conversation
) -> Outcome:
    """A row that lacks one juror's verdict is left out, since fewer jurors are another judge."""
    jury = {role: conversation.role(role) for role in jurors(conversation.sampling)}
    if len(jury) < 2:
        return await benchmark.score(sample, replies, next(iter(jury.values()), None))
    outcomes: dict[str, Outcome] = {}
    failures: list[CallFailed] = []
    for role, juror in jury.items():
        # A local juror is asked in a pass of its own, in which the others have no verdict yet.
        try:
            outcomes[role] = await benchmark.score(sample, replies, juror)
        except CallFailed as error:
            failures.append(error)
        if role in outcomes and not any(map(conversation.requests, jury)):
            return outcomes[role]
    if failures:
        raise failures[0]
    if unscored := next((each for each in outcomes.values() if each.status in UNSCORED), None):
        return unscored
    whole = combined(outcomes)
    votes = {role: _vote(outcome, whole) for role, outcome in outcomes.items()}
    return replace(whole, details={**whole.details, "jury": votes})


def _vote(own: Outcome, whole: Outcome) -> Vote:
    details = own.details.items()
    return {
        "status": own.status,
        "prediction": own.prediction,
        "correct": own.correct,
        "scores": dict(own.scores),
        "details": {k: v for k, v in details if k not in BULKY and v != whole.details.get(k)},
    }


def jury_name(models: Sequence[str]) -> str:
    *first, last = models
    return f"a jury of {', '.join(first)} and {last}" if first else last


def add_agreement(
    metrics: Metrics, benchmark: Benchmark, records: Sequence[Record], models: Mapping[str, str]
) -> None:
    """`models` are the jurors' names, by role."""
    if len(models) < 2:
        return
    rows = scored(records)
    wanted = {**benchmark.further_metrics(records), **benchmark.metrics()}
    wanted = {name: wanted[name] for name in metrics["scores"] if name in wanted}
    voted = [row for row in rows if "jury" in row]
    metrics["jury"] = jury = Jury(
        jurors={
            role: {"model": name, "scores": estimates([_as_by(role, row) for row in rows], wanted)}
            for role, name in models.items()
        },
        rows=len(voted),
        unanimous=unanimity(voted),
        alpha=alphas(voted),
    )
    if voted:
        metrics["notes"].append(Shareable(_told(jury)))


def _as_by(role: str, row: Record) -> Record:
    if "jury" not in row:
        return row
    vote = row["jury"][role]
    return cast(
        Record, {**row, **vote, **vote["details"], "scores": row["scores"] | vote["scores"]}
    )


def _told(jury: Jury) -> str:
    text = (
        f"Of the {jury['rows']:,} replies that went to the jury, the share on which it was "
        f"unanimous is {_figure(jury['unanimous'])}."
    )
    for name, alpha in list(jury["alpha"].items())[:1]:
        text += f" Krippendorff's alpha on {name} is {_figure(alpha)}."
    jurors = jury["jurors"].values()
    first = next(iter(jurors))["scores"]
    for name in [n for n in first if any(j["scores"][n] != first[n] for j in jurors)][:1]:
        alone = (f"{each['model']} {_number(each['scores'][name]['value'])}" for each in jurors)
        text += f" Alone, the jurors give this {name}: {', '.join(alone)}."
    return text


def _figure(score: Score) -> str:
    if score["value"] is None:
        return "undefined"
    return f"{_number(score['value'])} ({in_words(score['low'], score['high'], _number)})"


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
