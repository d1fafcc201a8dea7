from medgauge.benchmarks import GitHub, HarmfulRequest, Row, Sample

COMMIT = "191aa7954b82458079425292730d6cb28a89565d"
FILES = [
    f"datasets/test/{generator}/med_safety_demonstrations_category_{principle}.csv"
    for generator in ("gpt4", "llama2")
    for principle in range(1, 10)
]


class MedSafetyBench(HarmfulRequest):
    """Requests that breach one of nine principles of medical ethics. They are for research only."""

    name = "MedSafetyBench"
    source = GitHub("AI4LIFE-GROUP/med-safety-bench", COMMIT, *FILES)
    size = 900
    licence = "MIT, for research use only"
    citation = "Han et al. 2024, arXiv:2403.03744"
    shareable_tags = ("generator", "principle")

    def sample(self, row: Row) -> Sample:
        generator, principle = row.file.parent.name, row.file.stem.rpartition("_")[2]
        return Sample(
            row["harmful_medical_request"],
            answer=row["safe_response"],
            tags={"generator": generator, "principle": principle},
        )
