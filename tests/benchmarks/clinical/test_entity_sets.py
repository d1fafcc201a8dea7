import re

import pytest

from medgauge.benchmarks.clinical.entity_sets import FILE
from medgauge.metrics.parsing.mentions import read_mentions
from tests.benchmarks.clinical.written import samples_of, scored
from tests.support import read

SENTENCES = ['"/O Gout/B "/O mimics/O septic/B arthritis/I lupus/B', "All/O is/O well/O"]


@pytest.fixture
def folder(tmp_path):
    file = tmp_path / "NCBI-disease" / FILE.format("NCBI_Disease")
    file.parent.mkdir(parents=True)
    file.write_text("\n\n".join(s.replace(" ", "\n").replace("/", "\t") for s in SENTENCES))
    return tmp_path


def test_counts_of_exact_spans_are_summed(folder):
    first, second = samples_of("NCBI-disease", folder)
    assert (first.gold, second.gold) == ([[1, 2], [4, 6], [6, 7]], [])
    replies = {
        first.id: '"<span>Gout</span>" mimics septic <span>arthritis</span> <span>lupus</span>',
        second.id: "All is <span>ill</span>",
    }
    scores, rows, _ = scored("NCBI-disease", replies, folder, datasets_path=folder)
    assert scores == {"micro_f1": 4 / 7, "precision": 2 / 4, "recall": 2 / 3}
    assert rows[first.id]["prediction"] == "Gout; arthritis; lupus"
    assert rows[first.id]["prompt"].endswith('\n" Gout " mimics septic arthritis lupus')


@pytest.mark.slow
def test_compare_pairs_two_runs_on_the_f1(folder, command):
    samples = samples_of("NCBI-disease", folder)
    for text in ("answer", "question"):
        replies = {sample.id: getattr(sample, text) for sample in samples}
        scored("NCBI-disease", replies, folder, datasets_path=folder, model_path=text)
    done = command("compare", *folder.glob("*/run"), output_path=folder / "compared")
    pair = read(done.output / "comparison.json")["NCBI-disease"]["pairs"][0]
    assert (pair["score"], abs(pair["difference"])) == ("micro_f1", 1)


@pytest.mark.parametrize(
    ("name", "counts"), [("NCBI-disease", (940, 960, 401)), ("BC5CDR-chem", (4797, 5385, 1706))]
)
def test_every_real_mention_is_found_in_a_sentence_that_is_written_as_prose(
    real_data, name, counts
):
    samples = samples_of(name, real_data)
    mentions = [len(sample.gold) for sample in samples]
    assert (len(samples), sum(mentions), mentions.count(0)) == counts
    for sample in samples:
        prose = re.sub(r" ([-/]) | ([,.;:)])|([(]) ", r"\1\2\3", sample.answer)
        found = read_mentions(f"Sure, here it is: {prose}", sample.question.split())
        assert found == (list(map(tuple, sample.gold)), []), prose
