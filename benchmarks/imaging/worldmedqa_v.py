from medgauge.benchmarks import Hub, Options, Row, Sample
from medgauge.benchmarks.imaging.vlmevalkit import VlmEvalKitTable

COUNTRIES = {
    "brazil": ("pt", 89),
    "israel": ("he", 186),
    "japan": ("ja", 168),
    "spain": ("es", 125),
}
PARTS = {f"{c}_{kind}": size for c, (_, size) in COUNTRIES.items() for kind in ("english", "local")}
SUFFIX = "_processed.tsv"


class WorldMedQaV(VlmEvalKitTable):
    """Exam questions with images from four countries, each in its own language and in English."""

    name = "WorldMedQA-V"
    source = Hub("WorldMedQA/V", *(part + SUFFIX for part in PARTS))
    languages = ["en", *(language for language, _ in COUNTRIES.values())]
    gold_column = "correct_option"
    size = 1136
    variants = {"english": 568, "local": 568, **PARTS}
    licence = "MIT"
    citation = "Matos et al. 2024, arXiv:2410.12722"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.source = self.source.with_files(
            *(p + SUFFIX for p in PARTS if p.endswith(self.variant))
        )

    def sample(self, row: Row) -> Sample:
        sample, part = super().sample(row), row.file.name.removesuffix(SUFFIX)
        country, language = part.split("_")
        sample.id, sample.group = f"{part}/{row['index']}", f"{country}/{row['index']}"
        sample.tags = {"country": country, "language": language, "subset": part}
        sample.language = COUNTRIES[country][0] if language == "local" else "en"
        return sample
