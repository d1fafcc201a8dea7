from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.benchmarks import GitHub, MultipleChoice, Row, Sample
from medgauge.utils.tables import read_json

COMMIT = "392943af99cd94cafd50a0de2e7fca24bbf65494"


class BioAsq(MultipleChoice):
    """The yes/no questions of BioASQ 7b to 11b, without their snippets, as in MIRAGE."""

    name = "BioASQ"
    source = GitHub("Teddy-XiongGZ/MIRAGE", COMMIT, "benchmark.json")
    size = 618
    licence = "public domain (MIRAGE); BioASQ's own terms apply too"
    citation = "Tsatsaronis et al. 2015; Xiong et al. 2024, arXiv:2402.13178"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        for number, (key, cells) in enumerate(read_json(files[0])["bioasq"].items(), 1):
            yield Row({**cells, "id": key}, files[0], number)

    def sample(self, row: Row) -> Sample:
        return Sample(row["question"], options=row["options"], answer=row["answer"], id=row["id"])
