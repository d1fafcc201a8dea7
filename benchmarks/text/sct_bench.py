from collections.abc import Mapping

from medgauge.benchmarks import GitHub, Metric, Row, Sample, Scale, with_credits
from medgauge.benchmarks.text.exam import group_of
from medgauge.metrics.scoring.credit import PartialCredit

COMMIT = "154710b74e01fb203b5ccf47312dc73d27cd04b4"
FILE = "sct_cleaned_full.csv"


class SctBench(Scale):
    """Script concordance tests: how a new finding changes a hypothesis, as experts rated it."""

    name = "SCT-Bench"
    source = GitHub("MedARC-AI/Medmarks", COMMIT, f"environments/sctpublic/sctpublic/data/{FILE}")
    layouts = [FILE]
    size = 174
    licence = "MIT"
    citation = "McCoy et al. 2025, NEJM AI 2(10)"
    task = "Given this finding, how likely or appropriate does what you had in mind become?"
    scale = {
        "-2": ["much less likely or appropriate", "much less likely"],
        "-1": [
            "somewhat less likely or appropriate",
            "somewhat less likely",
            "slightly less likely",
        ],
        "0": ["neither more nor less likely or appropriate", "no change", "unchanged"],
        "+1": [
            "somewhat more likely or appropriate",
            "somewhat more likely",
            "slightly more likely",
        ],
        "+2": ["much more likely or appropriate", "much more likely"],
    }

    def sample(self, row: Row) -> Sample:
        return Sample(
            "\n".join(row[part].strip() for part in ("sct_stem", "question", "additional_info")),
            gold=with_credits({point: float(row[point.lstrip("+")]) for point in self.scale}),
            id=row["question_id"],
            group=group_of(row["sct_stem"]),
            tags={"source": row["source"]},
        )

    def metrics(self) -> Mapping[str, Metric]:
        return {"partial_credit": PartialCredit(), **super().metrics()}
