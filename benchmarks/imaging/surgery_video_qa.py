from medgauge.benchmarks import Hub, Row, Sample, ShortAnswer, image_in
from medgauge.utils.media import FileImage, Image
from medgauge.utils.media.volumes.clips import Clip


class SurgeryVideoQa(ShortAnswer):
    """Short answers about clips of surgical videos."""

    name = "SurgeryVideoQA"
    # The file names on the hub are unconfirmed, so any table of the test split will do.
    source = Hub("connectthapa84/SurgeryVideoQA", "data/test-*.parquet", also=["*test*", "*.jsonl"])
    layouts = ["**/*test*.parquet", "**/*test*.jsonl", "**/*test*.json", "*.jsonl"]
    size = 2692
    licence = "see its page on the hub; the videos are their owners'"
    citation = "Thapa et al. 2025, arXiv:2504.14391"
    whole_volumes = True

    def sample(self, row: Row) -> Sample:
        return Sample(
            row["question"], answer=row["answer"], images=[self._clip(row)], group=row["video_id"]
        )

    def _clip(self, row: Row) -> Image:
        """The authors' cut where it is there, else that stretch of the whole video."""
        cut, whole = self._video(row["video"]), self._video(f"{row['video_id']}.mp4")
        if cut.exists() or not (isinstance(whole, FileImage) and whole.exists()):
            return cut
        clip = Clip(whole.path, *map(float, row["timestamp"]))
        clip.name = cut.name  # An item's id hashes it, and is then the same either way.
        return clip

    def _video(self, name: str) -> Image:
        places = [image_in(self.folder, f"{top}/{name}") for top in ("videos", ".")]
        return next((place for place in places if place.exists()), places[0])

    def missing_images_help(self) -> str:
        return (
            f"The videos are not distributed. Put each in {self.folder / 'videos'}, either whole "
            "from YouTube as <video_id>.mp4, or as the clip that the column `video` names."
        )
