from collections.abc import Iterable

from medgauge.benchmarks import GitHub, Labels, Row, Sample, image_in

COMMIT = "fac223ae67788c7cd48c9384b673919b84efcce3"
COLUMNS = {"": "three_partition_label", "nine": "nine_partition_label", "all": "label"}
GROUPS = dict(zip("123456", ["1-2", "1-2", "3-4", "3-4", "5-6", "5-6"], strict=True))


class Fitzpatrick17k(Labels):
    """Photographs of skin conditions by skin type, in 3 classes, in `nine`, or in `all` 114."""

    name = "Fitzpatrick17k"
    source = GitHub("mattgroh/fitzpatrick17k", COMMIT, "fitzpatrick17k.csv")
    split = "all rows"
    size = 16577
    variants = {"nine": 16577, "all": 16577}
    licence = "CC BY-NC-SA 3.0"
    citation = "Groh et al. 2021, arXiv:2104.09957"
    exclusive = True
    labels = ["benign", "malignant", "non-neoplastic"]

    def rows(self) -> Iterable[Row]:
        rows = list(self.read(self.data_files()))
        self._files = {file.stem: file.name for file in sorted(self.folder.glob("images/*"))}
        if self.variant:
            self.labels = sorted({row[COLUMNS[self.variant]] for row in rows} - {""})
        return rows

    def sample(self, row: Row) -> Sample:
        name, skin, second = row["md5hash"], row["fitzpatrick_scale"], row["fitzpatrick_centaur"]
        return Sample(
            "Which kind of skin condition does this photograph show?",
            answer=row[COLUMNS[self.variant]],
            images=[image_in(self.folder, f"images/{self._files.get(name, f'{name}.jpg')}")],
            id=name,
            tags={  # -1 stands for an unknown type, which is in no part.
                "skin_type": skin if skin in GROUPS else None,
                "skin_type_group": GROUPS.get(skin),
                "skin_type_centaur": second if second in GROUPS else None,
            },
        )

    def missing_images_help(self) -> str:
        return "Ask the authors for the images, and put them as images/<md5hash>.jpg by the table."
