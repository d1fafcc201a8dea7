"""Run by a Python that has lm-evaluation-harness, in a folder that `likelihoods` has filled.

It prints the seconds and the figures at each batch size, as JSON on its last line.
"""

import json
import sys
import time

import lm_eval
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager


def task(shots, rows):
    options = "".join(f"{letter}. {{{{options.{letter}}}}}\n" for letter in "ABCD")
    return {
        "task": "exam",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": rows, "train": "examples.jsonl"}},
        "test_split": "test",
        "fewshot_split": "train",
        "fewshot_config": {"sampler": "first_n"},
        "num_fewshot": shots,
        "output_type": "multiple_choice",
        "doc_to_text": "Question: {{question}}\n" + options + "Answer:",
        "doc_to_choice": list("ABCD"),
        "doc_to_target": "{{'ABCD'.index(answer_idx)}}",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    }


def main(path, rows, shots, *sizes):
    loaded = HFLM(path, dtype="float32", device="cpu")
    tasks = TaskManager(include_defaults=False)

    def run(size, shots, limit=None):
        model = HFLM(loaded.model, tokenizer=loaded.tokenizer, batch_size=size)
        wall, cpu = time.monotonic(), time.process_time()
        result = lm_eval.simple_evaluate(
            model, tasks=[task(shots, rows)], task_manager=tasks, limit=limit
        )
        wall, cpu = time.monotonic() - wall, time.process_time() - cpu
        sums = {
            each["doc"]["question"]: [figure for figure, _ in each["filtered_resps"]]
            for each in result["samples"]["exam"]
        }
        return {"batch_size": size, "wall": wall, "cpu": cpu, "sums": sums}

    run(1, 0, limit=1)  # It imports packages and reads the data, which belongs to loading.
    print(json.dumps([run(int(size), int(shots)) for size in sizes]))


if __name__ == "__main__":
    main(*sys.argv[1:])
