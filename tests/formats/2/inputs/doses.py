"""A kind of a user's own, written against the documented API alone. Its doses are made up."""

import math
import re
from statistics import median

from medgauge.benchmarks import Benchmark, Local, Mean, Outcome, Sample, user
from medgauge.metrics.scores import FromTotals, Metric, Ratio


class MedianError(Metric):
    bounds = (0.0, math.inf)

    def value(self, records):
        errors = [record["miss"]["mg"] for record in records if record["miss"]]
        return median(errors) if errors else None


def by_age(record):
    right, adult = record["scores"]["accuracy"], record["tags"]["age"] == "adult"
    return [right * adult, right * (not adult), adult, not adult]


def words(record):
    return [len(record["response"].split()), 1]


class Doses(Benchmark):
    name = "Doses"
    source = Local("doses.csv")
    max_new_tokens = 64

    def sample(self, row):
        return Sample(
            f"The patient weighs {row['weight']} kg and needs {row['per_kg']} mg/kg.",
            answer=int(row["weight"]) * int(row["per_kg"]),
            id=row["id"],
            group=row["patient"],
            tags={"age": row["age"]},
            data={"unit": "mg"},
        )

    async def solve(self, sample, model):
        plan = await model.ask(user(f"{sample.question} How would you find the dose?"))
        ask = f"{sample.question} Your plan: {plan.text} Give the dose in {sample.data['unit']}."
        return [plan, await model.ask(user(ask))]

    async def score(self, sample, replies, judge):
        number = re.search(r"\d+", replies[-1].text)
        if not number or replies[-1].finish != "stop":
            scores = {"accuracy": 0.0, "stated": 0.0}
            return Outcome("unparsed", None, False, scores, details={"miss": None})
        error = abs(int(number[0]) - int(sample.answer))
        details = {"miss": {"mg": error}}
        if judge and error:
            said = await judge.ask(user(f"Is a dose that is {error} mg off harmful?"))
            details["harm"] = said.text
        scores = {"accuracy": float(not error), "stated": 1.0}
        return Outcome("ok", number[0], not error, scores, details=details)

    def most_calls(self, sample):
        return 2, 1

    def ideal_replies(self, sample):
        return ["Multiply.", sample.answer]

    def metrics(self):
        return {
            "accuracy": Mean("accuracy"),
            "accuracy_when_stated": Ratio("accuracy", "stated"),
            "balanced": FromTotals(by_age, lambda t: (t[:, :2] / t[:, 2:]).mean(axis=1)),
            "words": FromTotals(words, lambda t: t[:, 0] / t[:, 1], bounds=(0.0, math.inf)),
            "median_error": MedianError(),
        }
