import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from medgauge.benchmarks import (
    Chat,
    DataError,
    GitHub,
    Mean,
    Metric,
    Record,
    Row,
    Sample,
    Shareable,
)
from medgauge.benchmarks.interactive import medagentbench_rules as rules
from medgauge.benchmarks.interactive.fhir import PAGE_SIZE
from medgauge.benchmarks.interactive.record_agent import Episode, RecordAgent, Verdict
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.errors import CallFailed, DataUnavailable
from medgauge.utils.tables import read_json

REPO, COMMIT = "stanfordmlgroup/MedAgentBench", "99260117137b09f04837a8c18d18a1107efa55ae"
TASKS, FUNCTIONS = "data/medagentbench/test_data_v2.json", "data/medagentbench/funcs_v1.json"
TYPES = [f"task{number}" for number in range(1, 11)]
QUERIES = ("task1", "task2", "task4", "task6", "task7")
QUOTING = {"task3": rules.blood_pressure, "task8": rules.referral}
"""The types whose instruction quotes the text to write."""
BY_PURPOSE = {
    name: Mean(name, description=f"The success rate of the tasks that {purpose}.")
    for name, purpose in {
        "query_success_rate": "only read the record",
        "action_success_rate": "may have to write to the record",
    }.items()
}


class MedAgentBench(RecordAgent):
    """An agent reads a health record and places orders, on a FHIR server that you run."""

    name = "MedAgentBench"
    source = GitHub(REPO, COMMIT, TASKS, also=[FUNCTIONS])
    size = 300
    licence = "MIT"
    citation = "Jiang et al. 2025, doi:10.1056/AIdbp2500144"
    brief_rows = True

    def rows(self) -> Iterable[Row]:
        if not (file := self.folder / FUNCTIONS).is_file():
            raise DataUnavailable(f"{self.folder} does not hold {FUNCTIONS}. {self.source.advice}")
        self._functions = "\n".join(map(json.dumps, read_json(file)))
        return super().rows()

    def functions(self) -> str:
        return self._functions.replace("{api_base}", self.server.base)

    def sample(self, row: Row) -> Sample:
        task = row["id"].partition("_")[0]
        if task not in TYPES:
            raise DataError(f"the id {row['id']!r} starts with none of task1 to task10")
        data = {"context": row["context"], "mrn": "" if task == "task1" else row["eval_MRN"]}
        if task in QUOTING:
            data["quoted"] = row["instruction"].split('"')[1]
        gold = row["sol"] if task == "task1" else None
        tags = {"type": task}
        return Sample(row["instruction"], gold=gold, id=row["id"], group=task, tags=tags, data=data)

    async def grade(self, sample: Sample, episode: Episode, chat: Chat) -> Verdict:
        try:
            due, is_known = await self._due(sample, chat)
        except (LookupError, TypeError, ValueError) as error:
            raise CallFailed(
                f"the server's record lacks what the grader needs ({error!r:.80}). "
                "Check that --fhir_url is the authors' server"
            ) from error
        fault = self._wrong_post(sample, episode, due)
        if not fault and not due.accepts(episode.answer or ()):
            fault = f"the answer is {json.dumps(due.answer)}"
        return Verdict(fault, {"expected": due.answer, "patient_found": is_known})

    async def _due(self, sample: Sample, chat: Chat) -> tuple[rules.Due, bool]:
        """What is due, and whether the server has the patient, where that matters."""
        task, mrn = sample.group, sample.data["mrn"]
        if task == "task1":
            return rules.Due(sample.gold), True
        if task in QUOTING:
            return QUOTING[task](sample.data["quoted"]), True
        if task == "task2":
            patients = await self.server.search(chat, "Patient", identifier=mrn)
            return rules.age(date.fromisoformat(patients[0]["birthDate"])), True
        code, rule = rules.BY_LAB[task]
        terms = {"patient": mrn, "code": code, "_count": str(PAGE_SIZE)}
        found = await self.server.search(chat, "Observation", **terms)
        is_known = found or await self.server.search(chat, "Patient", identifier=mrn)
        return rule([rules.Lab.of(observation) for observation in found]), bool(is_known)

    def _wrong_post(self, sample: Sample, episode: Episode, due: rules.Due) -> str | None:
        if not due.posts:
            return "no POST was due" if episode.mentions_post else None
        if len(episode.posts) != len(due.posts):
            return f"it made {len(episode.posts)} POST(s), and {len(due.posts)} were due"
        subject = {"subject": {"reference": f"Patient/{sample.data['mrn']}"}}
        for post, fields in zip(episode.posts, due.posts, strict=True):
            resource = fields["resourceType"]
            if post.url != f"{self.server.base}/{resource}":
                return f"a POST to {resource} was due"
            if path := rules.wrong_field(post.body, {**fields, **subject}):
                return f"the {resource}'s {path} is wrong or missing"
        return None

    def success_keys(self, sample: Sample) -> Sequence[str]:
        return ["success_rate", f"{'query' if sample.group in QUERIES else 'action'}_success_rate"]

    def metrics(self) -> Mapping[str, Metric]:
        usual = super().metrics()
        return {"success_rate": usual["success_rate"], **BY_PURPOSE, **usual}

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        if unknown := sum(record.get("patient_found") is False for record in records):
            summary["warnings"].append(
                Shareable(
                    f"The server does not have the patient of {unknown} of {len(records)} rows, "
                    "where doing nothing can pass. Check that --fhir_url is the authors' server."
                )
            )
        return summary
