import json

from medgauge.benchmarks import Consultation, GitHub, Options, Row, Sample

REPO, COMMIT = "SamuelSchmidgall/AgentClinic", "b6570edefb940857a7c334350656b29f9d984f24"


class AgentClinic(Consultation):
    """A doctor questions a patient, orders tests and gives a diagnosis, in cases from MedQA."""

    name = "AgentClinic"
    source = GitHub(REPO, COMMIT, "agentclinic_medqa.jsonl")
    size = 107
    variants = {"extended": 214}
    licence = "MIT"
    citation = "Schmidgall et al. 2024, arXiv:2405.07960"
    model_roles = ["patient", "measurement"]
    judge_alias = "moderator"
    needs_judge = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.source = self.source.with_files("agentclinic_medqa_extended.jsonl")

    def sample(self, row: Row) -> Sample:
        case = row["OSCE_Examination"]
        gold = case["Correct_Diagnosis"]
        results = {part: case[part] for part in ("Physical_Examination_Findings", "Test_Results")}
        parts = {"patient": case["Patient_Actor"], "measurement": results}
        known = {role: json.dumps(part, ensure_ascii=False) for role, part in parts.items()}
        named = gold.casefold() in known["measurement"].casefold()
        tags = {"diagnosis_in_results": "yes" if named else "no"}
        return Sample(case["Objective_for_Doctor"], answer=gold, data=known, tags=tags)
