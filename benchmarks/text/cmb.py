from collections.abc import Mapping
from functools import cached_property

from medgauge.benchmarks import DataError, Hub, Row, Sample
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.text.exam import Exam, by_letter, split_files
from medgauge.metrics.scores import Metric
from medgauge.metrics.stats.nested import NestedMean
from medgauge.utils.io.downloads import downloaded
from medgauge.utils.tables import read_rows

REPO = "FreedomIntelligence/CMB"
PIN = "935fbc09edf1303d89872b21265ff597f426ac0d"
TEST_FILE = "CMB-test-choice-question-merge.json"
VAL_FILE = "CMB-val-merge.json"
KEY_FILE = "CMB-test-choice-answer.json"
# Earlier commits hold a key with errors.
KEY_COMMIT = "6c8ece46097dae736c6805dd3b831e1a38c08971"
KEY_URL = f"https://raw.githubusercontent.com/{REPO}/{KEY_COMMIT}/data/{KEY_FILE}"
FORMS = {"单项选择题": "choice", "C型选择题": "choice", "多项选择题": "multi"}


class Cmb(Exam):
    """Questions of China's medical qualifying exams.

    The bare name keeps those with one answer, as MedEvalKit does. The variant `all` is the authors'
    whole test set, and `val` their validation set.
    """

    name = "CMB"
    source = Hub(REPO, f"CMB-Exam/CMB-test/{TEST_FILE}", pin=PIN)
    layouts = [f"**/{TEST_FILE}", *split_files("test")]
    example_files = [f"CMB-Exam/CMB-val/{VAL_FILE}", f"**/{VAL_FILE}"]
    archives = ["CMB.zip", "data/CMB.zip"]
    size = 10010
    variants = {"all": 11200, "val": 280}
    licence = "Apache-2.0"
    citation = "Wang et al. 2023, arXiv:2308.08833"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant == "val":
            self.source = Hub(REPO, f"CMB-Exam/CMB-val/{VAL_FILE}", pin=PIN)
            self.layouts, self.example_files = [f"**/{VAL_FILE}"], []

    def sample(self, row: Row) -> Sample | None:
        form = FORMS.get(row["question_type"])
        if form is None:
            raise DataError(f"the type {row['question_type']!r} is none of {', '.join(FORMS)}")
        if form == "multi" and not self.variant:
            return None
        answer = row.get("answer") or self.key.get(str(row["id"]))
        if answer is None:
            raise DataError(f"{KEY_FILE} has no answer for this id. The whole key is at {KEY_URL}")
        return Sample(
            row["question"],
            options=by_letter(row["option"], "key", "value"),
            answer=answer,
            id=row.get("id"),
            tags={tag: row.get(tag) for tag in ("exam_type", "exam_class", "question_type")},
            form=form,
            language="zh",
        )

    @cached_property
    def key(self) -> dict[str, str]:
        file = min(self.folder.glob(f"**/{KEY_FILE}"), default=None) or downloaded(KEY_URL)
        return {str(row["id"]): row["answer"] for row in read_rows(file)}

    def metrics(self) -> Mapping[str, Metric]:
        official = {"official_accuracy": NestedMean("accuracy", "exam_type", "exam_class")}
        return {**super().metrics(), **(official if self.variant else {})}
