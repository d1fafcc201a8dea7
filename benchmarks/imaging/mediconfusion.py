from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.benchmarks import GitHub, PairedChoice, Row, Sample
from medgauge.benchmarks.imaging.published import first_image
from medgauge.benchmarks.kinds.questions.pairs import joined
from medgauge.utils.tables import read_json

COMMIT = "40a8b41970e9d858deb09a2ee00a9caddfd6635b"


class MediConfusion(PairedChoice):
    """Pairs of radiology images that look alike to a model, and have opposite answers."""

    name = "MediConfusion"
    source = GitHub(
        "MShahabSepehri/MediConfusion", COMMIT, "data/dataset.json", also=["data/image_dict.json"]
    )
    layouts = ["dataset.json"]
    size = 352
    licence = "MIT; each image keeps its article's"
    citation = "Sepehri et al. 2024, arXiv:2409.15477"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        pairs = read_json(files[0])
        self._clusters = joined((pair["im_1"], pair["im_2"]) for pair in pairs.values())
        for number, (key, pair) in enumerate(pairs.items(), 1):
            yield from (Row({**pair, "pair": key, "half": n}, files[0], number) for n in (1, 2))

    def sample(self, row: Row) -> Sample:
        half = row["half"]
        roco, own = row[f"im_{half}"].removesuffix(".jpg"), str(row[f"im_{half}_local"])
        return Sample(
            row["question"],
            options=[row["option_A"], row["option_B"]],
            answer=row[f"im_{half}_correct"],
            images=[first_image(self.folder, [f"images/{own}", own, roco, f"images/{roco}"])],
            id=f"{row['pair']}/{half}",
            group=Path(self._clusters[row[f"im_{half}"]]).stem,
            data={"categories": row[f"category_{half}"]},
        )

    def missing_images_help(self) -> str:
        return (
            "The authors' image_dict.json names the PubMed Central archive of each. Save it in "
            f"{self.folder / 'images'} as <local>.jpg, or put ROCO's folders there."
        )
