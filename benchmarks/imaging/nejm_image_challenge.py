from collections.abc import Mapping
from datetime import datetime

from medgauge.benchmarks import GitHub, Metric, MultipleChoice, Outcome, Row, Sample
from medgauge.benchmarks.imaging.published import first_image
from medgauge.metrics.stats.baselines import BesideReaders

COMMIT = "1c4c37388a0a644c601ac95f93b3ded892d8822a"
LEVELS = ("hard", "medium", "easy")


class NejmImageChallenge(MultipleChoice):
    """The New England Journal of Medicine's weekly image quiz up to 2023, with readers' votes."""

    name = "NEJM-Image-Challenge"
    source = GitHub("cx0/nejm-image-challenge", COMMIT, "image_challenge_dataset_20231223.json")
    size = 947
    licence = "the journal's copyright"
    citation = "Buckley et al. 2023, arXiv:2311.05591"

    def sample(self, row: Row) -> Sample:
        gold, day = row["correct_answer"], datetime.strptime(row["date"], "%b-%d-%Y")
        share = float(row[f"option_{gold}_votes"].rstrip("%")) / 100
        tags = {"year": day.year, "difficulty": LEVELS[(share >= 0.4) + (share >= 0.6)]}
        stems = [f"images/IC{day:%Y%m%d}", f"images/{row['image_id']}"]
        return Sample(
            row["question"],
            options={letter: row[f"option_{letter}"] for letter in "ABCDE"},
            answer=gold,
            images=[first_image(self.folder, stems)],
            id=row["image_id"],
            tags={**tags, "relevant_context": row["relevant_context"]},
            data={"readers": share, "readers_vote": float(row["option_most_voted"] == gold)},
        )

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return sample.data

    def metrics(self) -> Mapping[str, Metric]:
        return {"accuracy": BesideReaders()}

    def missing_images_help(self) -> str:
        return (
            "Get each case's image from csvc.nejm.org/ContentServer/images?id=IC<YYYYMMDD>, and "
            f"save it in {self.folder / 'images'} as IC<YYYYMMDD>.jpg or <image_id>.jpg."
        )
