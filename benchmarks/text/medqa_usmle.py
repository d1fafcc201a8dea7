from medgauge.benchmarks import Hub, MultipleChoice, Row, Sample

PIN = "0fb93dd23a7339b6dcd27e241cb9b5eca62d4d18"


class MedQA(MultipleChoice):
    """US licensing exam questions with four options."""

    name = "MedQA_USMLE"
    aliases = ["MedQA"]
    source = Hub("GBaker/MedQA-USMLE-4-options", "phrases_no_exclude_test.jsonl", pin=PIN)
    layouts = ["**/US/4_options/phrases_no_exclude_test.jsonl"]
    example_files = ["phrases_no_exclude_train.jsonl", "**/US/4_options/*_train.jsonl"]
    size = 1273
    licence = "MIT"
    citation = "Jin et al. 2020, arXiv:2009.13081"

    def sample(self, row: Row) -> Sample:
        question, options, gold = row["question"], row["options"], row["answer_idx"]
        texts = [question, *(options.values() if isinstance(options, dict) else options)]
        tags = {"step": row.get("meta_info")}
        return Sample(question, options=options, answer=gold, tags=tags, untrimmed=texts)
