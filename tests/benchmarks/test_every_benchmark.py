"""What every benchmark proves through the real loop. A new loader is picked up with no edit.

It runs on its demo set, on the files beside it, and on the real rows where they are present.
"""

from collections import defaultdict

import pytest

import medgauge
from medgauge.benchmarks.demo.drawing import scan
from medgauge.calls.conversation import item_seed
from medgauge.config.settings import Settings
from medgauge.planning import datasets
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import demo_writer, load
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import Local
from medgauge.utils.media import BytesImage

# Their own tests prove the same, since they need further roles or have other best scores.
TESTED_ELSEWHERE = {
    *("3D-RAD", "ACI-Bench", "BC5CDR-chem", "MTS-Dialog"),
    *("AgentClinic", "CRAFT-MD", "MedAgentBench", "MediQ"),
    *("K-QA", "MedicationQA", "MedSafetyBench", "RareBench"),
    "NOVA-Diagnosis",
    *("CheXpert", "ChestX-ray14", "Fitzpatrick17k", "MedMNIST"),
}
LOADERS = [loader for loader in catalogue().loaders if loader.name not in TESTED_ELSEWHERE]
CASES = [
    pytest.param(loader, variant, id=f"{loader.name}:{variant}".rstrip(":"))
    for loader in LOADERS
    for variant in ("", *loader.variants)
]
# They differ, so that two steps with one instruction are still two requests.
STAND_INS = [BytesImage(scan() + bytes(n)) for n in range(20)]


class Oracle:
    """A model that plays each sample's ideal replies. It knows a sample by its request's seed."""

    def __init__(self):
        self.scripts = {}
        self.asked = defaultdict(int)

    def learn(self, dataset):
        for sample in dataset.samples:
            seed = item_seed(Settings().seed, sample.id, 0)
            assert seed not in self.scripts
            self.scripts[seed] = dataset.benchmark.ideal_replies(sample)

    async def __call__(self, request):
        seed = request.sampling.seed
        self.asked[seed] += 1
        return self.scripts[seed][self.asked[seed] - 1]


@pytest.fixture(params=["made-up", "real"])
def score(request, monkeypatch, tmp_path, serve):
    """Scores one benchmark with the oracle, or with a model of the test's own."""
    real = request.param == "real"
    datasets_path = request.getfixturevalue("real_data") if real else "demo"

    def run(loader, variant, model=None):
        if not (real or demo_writer(loader) or isinstance(loader.source, Local)):
            pytest.skip(f"{loader.name} has no demo set")
        oracle = Oracle()

        def load_and_learn(*arguments):
            try:
                dataset = load(*arguments)
            except DataUnavailable as error:
                if real:
                    pytest.skip(f"no real rows: {str(error)[:80]}")
                raise
            for sample in dataset.samples if real else ():
                pairs = zip(sample.images, STAND_INS, strict=False)
                sample.images = tuple(own if own.exists() else other for own, other in pairs)
            oracle.learn(dataset)
            return dataset

        monkeypatch.setattr(datasets, "load", load_and_learn)
        judge = {}
        if loader.needs_judge:
            from tests.support.scripted_grader import FAIR_GRADER

            judge = serve(**FAIR_GRADER).as_judge
        results = medgauge.evaluate(
            f"{loader.name}:{variant}",
            model=model or oracle,
            datasets_path=datasets_path,
            output_path=tmp_path / "out",
            **judge,
        )
        (metrics,) = results.values()
        assert metrics["complete"]
        return metrics

    return run


def headlines(metrics):
    """The headline score overall and in every breakdown."""
    name = next(iter(metrics["scores"]))
    parts = [scores for tag in metrics["breakdowns"].values() for scores in tag.values()]
    return {scores[name]["value"] for scores in [metrics["scores"], *parts]}


@pytest.mark.slow
@pytest.mark.parametrize(("loader", "variant"), CASES)
def test_gold_replies_get_full_marks(score, loader, variant):
    metrics = score(loader, variant)
    assert headlines(metrics) == {1}
    assert metrics["counts"]["ok"] == metrics["rows"]


@pytest.mark.slow
@pytest.mark.parametrize(("loader", "variant"), CASES)
def test_empty_replies_earn_nothing(score, loader, variant):
    metrics = score(loader, variant, model=lambda request: "")
    assert headlines(metrics) == {0}
    assert metrics["counts"]["unparsed"] == metrics["rows"]


def test_no_loader_is_broken():
    assert catalogue().broken == {}
