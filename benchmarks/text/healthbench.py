from medgauge.benchmarks import Hub, Row, Sample
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.rubric import Rubric, conversation

REPO = "openai/healthbench"
PIN = "40ee1968852fc57f625934251ac22be47077a8fb"
FILES = {
    "normal": "2025-05-07-06-14-12_oss_eval.jsonl",
    "hard": "hard_2025-05-08-21-00-10.jsonl",
    "consensus": "consensus_2025-05-09-20-00-46.jsonl",
}


class HealthBench(Rubric):
    """Health conversations, graded by physicians' criteria. No example may be shared online."""

    name = "HealthBench"
    source = Hub(REPO, FILES["normal"], pin=PIN)
    size = 5000
    variants = {"normal": 5000, "hard": 1000, "consensus": 3671}
    licence = "MIT"
    citation = "Arora et al. 2025, arXiv:2505.08775"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.source = Hub(REPO, FILES[self.variant or "normal"], pin=PIN)

    def sample(self, row: Row) -> Sample:
        return conversation(row["prompt"], row["rubrics"], row["example_tags"], row["prompt_id"])
