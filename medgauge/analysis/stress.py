"""A stressed run against its plain one: the `stress` part of its metrics.json."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from statistics import fmean

from medgauge.metrics.answers import normalise
from medgauge.metrics.scores import Mean
from medgauge.metrics.stats.baselines import baselines
from medgauge.metrics.stats.paired import difference
from medgauge.metrics.stats.summary import scored
from medgauge.planning.stress import Stress, StressedDataset
from medgauge.utils.types import Json, Record

Pairs = Sequence[tuple[Record, Record]]
"""The plain and the stressed row of each item and repeat."""

BLIND_FLIPS = 0.02
"""Greedy decoding is not quite repeatable on a GPU or behind an API."""
BLIND_LEAD = 0.8
"""A model is image-blind too if it keeps this share of its lead even at the interval's low end."""
SAME_LETTER = 0.5
"""Above this share of letters kept, position counts for more than content."""


def stress_report(
    dataset: StressedDataset, plain: Sequence[Record], stressed: Sequence[Record]
) -> Json:
    stress = dataset.stress
    score, metric = next(iter(dataset.benchmark.metrics().items()))
    before = {(row["id"], row["repeat"]): row for row in scored(plain)}
    keyed = ((before.get((row["id"], row["repeat"])), row) for row in scored(stressed))
    pairs = [(old, new) for old, new in keyed if old]
    olds, news = [old for old, _ in pairs], [new for _, new in pairs]
    flips = [{**new, "scores": {"flip": float(_answer(old) != _answer(new))}} for old, new in pairs]
    is_question = bool(pairs) and "form" in olds[0] and score == "accuracy"
    report: Json = {
        "name": stress.name,
        "how": stress.how,
        "against": dataset.plain.name,
        "score": score,
        "plain": asdict(metric.estimate(olds)),
        "stressed": asdict(metric.estimate(news)),
        **asdict(difference(metric, news, olds)),
        "flipped": asdict(Mean("flip").estimate(flips)),
        "flipped_ids": list(dict.fromkeys(row["id"] for row in flips if row["scores"]["flip"])),
        "chance": _chance(olds) if is_question else None,
        "same_letter": _same_letter(pairs),
        "caveat": "",
    }
    if len(pairs) < len(stressed):
        report["caveat"] = f"incomplete: {len(pairs)} of {len(stressed)} rows scored in both runs"
    lead = _clear_lead(report)
    report["lead_kept"] = lead and 1 + report["difference"] / lead
    report["image_blind"] = _is_blind(report, lead, pairs) if stress.hides_image else None
    return report | {"sentence": _sentence(stress, report)}


def stress_notes(report: Json, temperature: float) -> list[str]:
    """What the terminal shows beside the scores."""
    if report["difference"] is None:
        return [report["sentence"]]
    low, high = ("-" if report[end] is None else f"{report[end]:+.4f}" for end in ("low", "high"))
    flipped = report["flipped"]
    figures = (
        f"Against {report['against']}, on {report['n']:,} items: {report['score']} "
        f"{report['difference']:+.4f} ({low} to {high}, p = {report['p']:.3g}), and "
        f"{flipped['value']:.1%} of answers flipped "
        f"({flipped['low']:.1%} to {flipped['high']:.1%})."
    )
    noise = ["With a temperature above 0, sampling alone flips some answers."] * bool(temperature)
    return [figures, report["sentence"], *noise]


def _answer(row: Record) -> Hashable:
    """An option counts by its text, since its letter may have changed."""
    prediction = row["prediction"]
    if prediction is None:
        return row["response"] if row["status"] == "ok" else None
    if row.get("form") in ("choice", "multi"):
        return frozenset(row["options"][letter] for letter in prediction)
    return normalise(prediction)


def _chance(rows: Sequence[Record]) -> float:
    one_each = {row["id"]: row for row in rows}
    return float(baselines(list(one_each.values()))["chance"]["value"])


def _same_letter(pairs: Pairs) -> float | None:
    """Of the answers whose option moved, the share that stayed with the letter."""
    stayed = [
        old["prediction"] == new["prediction"]
        for old, new in pairs
        if old["prediction"] and _answer(old) != _answer({**new, "prediction": old["prediction"]})
    ]
    return fmean(stayed) if stayed else None


def _clear_lead(report: Json) -> float | None:
    """Over chance, or over 0 where no chance is known. A share of an unclear lead is noise."""
    plain, floor = report["plain"], report["chance"] or 0.0
    if plain["low"] is None or plain["low"] <= floor or report["difference"] is None:
        return None
    return float(plain["value"] - floor)


def _is_blind(report: Json, lead: float | None, pairs: Pairs) -> bool:
    answered = [(old, new) for old, new in pairs if "ok" in (old["status"], new["status"])]
    if not answered:
        return False
    if report["chance"] is None:
        # Two different clicks can both miss, so only the replies themselves can tell.
        return fmean(old["response"] != new["response"] for old, new in answered) <= BLIND_FLIPS
    if fmean(_answer(old) != _answer(new) for old, new in answered) <= BLIND_FLIPS:
        return True
    return lead is not None and 1 + report["low"] / lead >= BLIND_LEAD


def _sentence(stress: Stress, report: Json) -> str:
    if report["difference"] is None:
        return "No item was scored in both the plain and the stressed run, so nothing is compared."
    kept, flipped = report["lead_kept"], report["flipped"]["value"]
    lead = "its lead over chance" if report["chance"] is not None else f"its {report['score']}"
    if kept is None:
        lacks = "no clear lead over chance" if report["chance"] is not None else "no clear score"
        text = (
            f"The model has {lacks} to lose, even in the plain run; {flipped:.0%} of its answers "
            f"change {stress.when}."
        )
    else:
        share = f"{kept:.0%}" if kept > 0 else "none"
        text = f"The model keeps {share} of {lead} {stress.when}."
    if report["image_blind"]:
        text += (
            f" On these {report['n']:,} items it is image-blind: the image adds next to nothing."
        )
    if (report["same_letter"] or 0) > SAME_LETTER:
        text += (
            f" It follows the position, not the option: it kept its letter in "
            f"{report['same_letter']:.0%} of the answers whose option moved."
        )
    return f"{text} This is {report['caveat']}." if report["caveat"] else text
