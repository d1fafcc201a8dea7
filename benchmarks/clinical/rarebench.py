from collections.abc import Iterable
from pathlib import Path

from medgauge.benchmarks import DataError, Differential, Hub, Row, Sample
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.tables import read_json

PIN = "6f054e04071953ef2c1779b279074245f2ab398c"
NAMES = ("mapping/phenotype_mapping.json", "mapping/disease_mapping.json")


class RareBench(Differential):
    """Patients with rare diseases, each given as a list of phenotypes."""

    name = "RareBench"
    source = Hub("chenxz/RareBench", "data/[!.]*.jsonl", also=["data.zip", *NAMES], pin=PIN)
    size = 1197
    variants = {"HMS": 88, "LIRICAL": 370, "MME": 40, "PUMCH_ADM": 75, "RAMEDIS": 624}
    licence = "Apache-2.0"
    citation = "Chen et al. 2024, arXiv:2402.06341"

    def data_files(self) -> list[Path]:
        packed = (unpacked(archive) for archive in self.folder.glob("data.zip"))
        return [f for at in packed for f in sorted(at.rglob("[!.]*.jsonl"))] or super().data_files()

    def rows(self) -> Iterable[Row]:
        files = self.data_files()
        self._signs, self._diseases = (read_json(self.folder / name) for name in NAMES)
        return self.read(files)

    def sample(self, row: Row) -> Sample | None:
        if self.variant not in ("", cohort := row.file.stem.replace("-", "_")):
            return None
        if not (signs := [self._signs[code] for code in row["Phenotype"] if code in self._signs]):
            raise DataError("none of its phenotypes has a name")
        codes, tags = sorted(row["RareDisease"]), {"cohort": cohort}
        names = (name for code in codes for name in self._diseases.get(code, "").split("/") if name)
        case = f"A patient with a rare disease has these findings: {'; '.join(signs)}."
        gold = "/".join(dict.fromkeys(names))
        return Sample(case, answer=gold, group=" ".join(codes), tags=tags, data=tags)
