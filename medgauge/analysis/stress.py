"""A stressed run against its plain one: the `stress` part of its metrics.json."""

import math
from collections.abc import Callable, Hashable, Sequence
from statistics import fmean

from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.stats.intervals import in_words
from medgauge.metrics.stats.paired import difference
from medgauge.planning.stress import Stress, StressedDataset
from medgauge.results.rows import Rows
from medgauge.results.types import StressEffect
from medgauge.utils.types import Record, scored

Pairs = Sequence[tuple[Record, Record]]
"""The plain and the stressed row of each item and repeat."""
Answer = Callable[[Record], Hashable]

BLIND_FLIPS = 0.02
"""Greedy decoding is not quite repeatable on a GPU or behind an API."""
BLIND_LEAD = 0.8
"""A model is image-blind too if it keeps this share of its lead even at the interval's low end."""
SAME_LETTER = 0.5
"""Above this share of letters kept, position counts for more than content."""


def stress_effect(dataset: StressedDataset, plain: Rows, stressed: Rows) -> StressEffect:
    stress, answer = dataset.stress, dataset.benchmark.stress_answer
    score, metric = next(iter(dataset.benchmark.metrics_for(plain.records).items()))
    before = {(row["id"], row["repeat"]): row for row in scored(list(plain.each_whole()))}
    after = scored(list(stressed.each_whole()))
    pairs = [(old, new) for new in after if (old := before.get((new["id"], new["repeat"])))]
    olds, news = [old for old, _ in pairs], [new for _, new in pairs]
    flips: list[Record] = [
        {**new, "scores": {"flip": float(answer(old) != answer(new))}} for old, new in pairs
    ]
    chance = metric.baselines(list({row["id"]: row for row in olds}.values())).get("chance")
    rows = len(stressed.records)
    lacking = f"incomplete: {len(pairs)} of {rows} rows scored in both runs"
    effect: StressEffect = {
        "name": stress.name,
        "how": stress.how,
        "against": dataset.plain.name,
        "score": score,
        "plain": metric.estimate(olds).as_score(),
        "stressed": metric.estimate(news).as_score(),
        **difference(metric, news, olds).as_gap(),
        "flipped": Mean("flip").estimate(flips).as_score(),
        "flipped_ids": list(dict.fromkeys(row["id"] for row in flips if row["scores"]["flip"])),
        "chance": chance["value"] if chance else None,
        "same_letter": _same_letter(pairs, answer),
        "caveat": lacking if len(pairs) < rows else "",
        "lead_kept": None,
        "image_blind": None,
        "sentence": "",
    }
    least_kept = None
    if (lead := _clear_lead(effect, metric)) and effect["difference"] is not None:
        effect["lead_kept"] = 1 + effect["difference"] / lead
        worst = effect["low" if metric.higher_is_better else "high"]
        least_kept = None if worst is None else 1 + worst / lead
    if stress.hides_image:
        effect["image_blind"] = _is_blind(effect, least_kept, pairs, answer)
    effect["sentence"] = _sentence(stress, effect, metric)
    return effect


def stress_notes(effect: StressEffect, temperature: float) -> list[str]:
    """What the terminal shows beside the scores."""
    if effect["difference"] is None:
        return [effect["sentence"]]
    ends = in_words(effect["low"], effect["high"], "{:+.4f}".format)
    flipped = effect["flipped"]
    figures = (
        f"Against {effect['against']}, on {effect['n']:,} items: {effect['score']} "
        f"{effect['difference']:+.4f} ({ends}, p = {effect['p']:.3g}), and "
        f"{flipped['value']:.1%} of answers flipped "
        f"({flipped['low']:.1%} to {flipped['high']:.1%})."
    )
    noise = ["With a temperature above 0, sampling alone flips some answers."] * bool(temperature)
    return [figures, effect["sentence"], *noise]


def _same_letter(pairs: Pairs, answer: Answer) -> float | None:
    """Of the answers whose option moved, the share that stayed with the letter."""
    stayed = [
        old["prediction"] == new["prediction"]
        for old, new in pairs
        if old["prediction"] and answer(old) != answer({**new, "prediction": old["prediction"]})
    ]
    return fmean(stayed) if stayed else None


def _clear_lead(effect: StressEffect, metric: Metric) -> float | None:
    """The plain score minus chance, or minus the worst score where no chance is known.

    It is negative where lower is better. A share of an unclear lead would be noise.
    """
    plain, higher = effect["plain"], metric.higher_is_better
    worst = 0.0 if higher else metric.bounds[1]
    floor = worst if effect["chance"] is None else effect["chance"]
    nearest = plain["low" if higher else "high"]
    if plain["value"] is None or nearest is None or math.isinf(floor):
        return None
    return plain["value"] - floor if (nearest > floor if higher else nearest < floor) else None


def _is_blind(effect: StressEffect, least_kept: float | None, pairs: Pairs, answer: Answer) -> bool:
    answered = [(old, new) for old, new in pairs if "ok" in (old["status"], new["status"])]
    if not answered:
        return False
    if effect["chance"] is None:
        # Two different answers can earn the same, so only the replies themselves can tell.
        return fmean(old["response"] != new["response"] for old, new in answered) <= BLIND_FLIPS
    if fmean(answer(old) != answer(new) for old, new in answered) <= BLIND_FLIPS:
        return True
    return least_kept is not None and least_kept >= BLIND_LEAD


def _sentence(stress: Stress, effect: StressEffect, metric: Metric) -> str:
    if effect["difference"] is None:
        return "No item was scored in both the plain and the stressed run, so nothing is compared."
    kept, flipped = effect["lead_kept"], effect["flipped"]["value"]
    lead = "its lead over chance" if effect["chance"] is not None else f"its {effect['score']}"
    if effect["chance"] is None and not metric.higher_is_better:
        lead = f"its lead over the worst {effect['score']}"
    if kept is None and effect["chance"] is None and not metric.higher_is_better:
        text = f"{flipped:.0%} of the model's answers change {stress.when}."
    elif kept is None:
        lacks = "no clear lead over chance" if effect["chance"] is not None else "no clear score"
        text = (
            f"The model has {lacks} to lose, even in the plain run; {flipped:.0%} of its answers "
            f"change {stress.when}."
        )
    else:
        share = f"{kept:.0%}" if kept > 0 else "none"
        text = f"The model keeps {share} of {lead} {stress.when}."
    if effect["image_blind"]:
        text += (
            f" On these {effect['n']:,} items it is image-blind: the image adds next to nothing."
        )
    if (effect["same_letter"] or 0) > SAME_LETTER:
        text += (
            f" It follows the position, not the option: it kept its letter in "
            f"{effect['same_letter']:.0%} of the answers whose option moved."
        )
    return f"{text} This is {effect['caveat']}." if effect["caveat"] else text
