"""The text scores against the field's packages, called directly."""

import json
import re
from statistics import fmean

import pytest

from medgauge.metrics.parsing.report_text import report_body
from medgauge.metrics.scoring.report_overlap import overlap, overlap_metrics
from medgauge.metrics.scoring.wordnet import wordnet
from medgauge.metrics.stats.paired import difference
from tests.benchmarks.radiology.test_reports import TEXT_SCORES, run, values

MADE_UP = [
    ("The heart is big. The lungs are clear. No effusion is seen.", "Big heart."),
    ("The heart is large. The lungs are clear. No pneumothorax.", "No acute disease."),
    ("There is a small left effusion. No pneumothorax is seen.", "Small effusion."),
    ("Lines and tubes are unchanged. The lungs are clear.", ""),
    ("", "No acute disease. The heart is large."),
]


@pytest.fixture(params=["made-up", "real"])
def studies(request):
    if request.param == "made-up":
        return MADE_UP
    rows = json.loads((request.getfixturevalue("real_data") / "IU_XRAY/test.json").read_text())
    return [(row["findings"], row["impression"]) for row in rows]


def packages_say(reports, references):
    from nltk.translate.meteor_score import meteor_score
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from rouge_score.rouge_scorer import RougeScorer

    said, gold = (
        [re.findall("[a-z0-9]+", t.lower()) for t in side] for side in (reports, references)
    )
    coco = [{n: [" ".join(words)] for n, words in enumerate(side)} for side in (gold, said)]
    rouge = map(RougeScorer(["rougeL"]).score, references, reports)
    meteor = [meteor_score([g], s, wordnet=wordnet()) for g, s in zip(gold, said, strict=True)]
    scores = [
        fmean(score["rougeL"].fmeasure for score in rouge),
        *Bleu(4).compute_score(*coco, verbose=0)[0],
        fmean(meteor),
        Cider().compute_score(*coco)[0],
    ]
    return dict(zip(TEXT_SCORES, scores, strict=True))


@pytest.mark.slow
def test_scores_equal_the_reference_packages(tmp_path, studies):
    """Each study is answered with its neighbour's report, and every tenth with nothing."""
    written = [("", "") if n % 10 == 4 else studies[n - 1] for n in range(len(studies))]
    replies = [f"**Findings:** {one}\n\nIMPRESSION: {two}" for one, two in written]
    metrics, _ = run(tmp_path, studies, replies)
    expected = packages_say(list(map(" ".join, written)), list(map(" ".join, studies)))
    assert min(expected.values()) > 0.01
    assert values(metrics) == pytest.approx(expected, abs=1e-8)
    assert all(s["low"] < s["value"] < s["high"] for s in metrics["scores"].values())


def test_every_score_is_compared_from_the_saved_rows(tmp_path):
    good, good_rows = run(tmp_path / "a", MADE_UP, [" ".join(study) for study in MADE_UP])
    poor, poor_rows = run(tmp_path / "b", MADE_UP, ["The lungs are clear."] * 5)
    for name, metric in overlap_metrics().items():
        gap = difference(metric, good_rows, poor_rows)
        assert gap.difference == pytest.approx(values(good)[name] - values(poor)[name])
        assert gap.low < gap.difference < gap.high
        assert gap.n == 5


def test_repeated_words_cost_precision():
    assert overlap("no no no effusion", "no effusion")["rouge_l"] == pytest.approx(2 / 3)


def test_meteor_knows_synonyms():
    assert overlap("big heart", "big heart")["meteor"] == 0.9375
    assert overlap("sick heart", "ill heart")["meteor"] == 0.9375
    assert overlap("thin heart", "ill heart")["meteor"] == 0.25


@pytest.mark.parametrize(
    "reply",
    [
        "Findings: Lungs clear. Impression: No acute findings.",
        "FINDINGS:\nLungs clear.\n\nIMPRESSION:\nNo acute findings.",
        "**Findings:** Lungs clear.\n**Impression**: No acute findings.",
        "**Findings** Lungs clear.\n**Impression** No acute findings.",
        "### Findings\r\nLungs clear.\r\n### 2. Impression\r\nNo acute findings.",
        "Findings and Impression: Lungs clear. No acute findings.",
        "<findings>Lungs clear.</findings><impression>No acute findings.</impression>",
        r"<answer>\boxed{Lungs clear. No acute findings.}</answer>",
    ],
)
def test_labels_and_markup_go_and_the_same_words_in_a_sentence_stay(reply):
    assert report_body(reply) == "Lungs clear. No acute findings."


def test_a_json_reply_gives_its_sections():
    reply = '```json\n{"findings": "Lungs clear.", "impression": "Normal."}\n```'
    assert overlap(report_body(reply), "Lungs clear. Normal.")["rouge_l"] == 1
