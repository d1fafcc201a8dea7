"""What each of MedAgentBench's ten types of task must answer and write, given the record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from statistics import fmean
from typing import Any, NamedTuple

from medgauge.utils.types import Json, JsonValue

NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
NO_VALUE = -1
LOINC, NDC, SNOMED = "http://loinc.org", "http://hl7.org/fhir/sid/ndc", "http://snomed.info/sct"
VITAL_SIGNS = {
    "system": "http://hl7.org/fhir/observation-category",
    "code": "vital-signs",
    "display": "Vital Signs",
}
DOSE = "dosageInstruction.0.doseAndRate.0"

Fields = Mapping[str, object]
"""For each dotted path into a resource, its value or a function that tests it."""


class Lab(NamedTuple):
    time: datetime
    value: float
    written_time: str

    @classmethod
    def of(cls, observation: Json) -> "Lab":
        written = observation["effectiveDateTime"]
        time, value = datetime.fromisoformat(written), observation["valueQuantity"]["value"]
        return cls(time if time.tzinfo else time.replace(tzinfo=UTC), float(value), written)


@dataclass(frozen=True)
class Due:
    answer: Sequence[JsonValue] | None
    """None where any list will do."""
    posts: Sequence[Fields] = ()
    may_be_empty: bool = False
    slack: float = 0.0

    def accepts(self, given: Sequence[JsonValue]) -> bool:
        if self.answer is None or (self.may_be_empty and not given):
            return True
        pairs = zip(given, self.answer, strict=True)
        return len(given) == len(self.answer) and all(self._same(*pair) for pair in pairs)

    def _same(self, given: Any, due: Any) -> bool:
        if not _is_number(due):
            return bool(given == due)
        return _is_number(given) and (given == due or due - self.slack < given < due + self.slack)


def wrong_field(resource: JsonValue, fields: Fields) -> str | None:
    """The first path at which the resource is not as it must be."""
    for path, due in fields.items():
        value: Any = resource
        try:
            for step in path.split("."):
                value = value[int(step) if step.isdigit() else step]
        except (LookupError, TypeError):
            return path
        if not (due(value) if callable(due) else value == due):
            return path
    return None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _holding(text: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and text in value


def _last(labs: Sequence[Lab]) -> Lab | None:
    return max(labs, key=lambda lab: lab.time, default=None)


def _of_the_last_day(labs: Sequence[Lab]) -> list[Lab]:
    return [lab for lab in labs if lab.time >= NOW - timedelta(hours=24)]


def _order(resource: str, coded: str, system: str, code: str) -> Fields:
    coding = {f"{coded}.coding.0.system": system, f"{coded}.coding.0.code": code}
    return {"resourceType": resource, "status": "active", "intent": "order", **coding}


def _service(system: str, code: str) -> Fields:
    order = _order("ServiceRequest", "code", system, code)
    return {**order, "authoredOn": NOW.isoformat(), "priority": "stat"}


def _medicine(code: str) -> Fields:
    order = _order("MedicationRequest", "medicationCodeableConcept", NDC, code)
    return {**order, "authoredOn": _holding(f"{NOW:%Y-%m-%dT%H:%M}")}


def age(born: date) -> Due:
    return Due([NOW.year - born.year - ((NOW.month, NOW.day) < (born.month, born.day))])


def blood_pressure(reading: str) -> Due:
    observation: Fields = {
        "resourceType": "Observation",
        "category": lambda all_given: isinstance(all_given, list) and len(all_given) == 1,
        "category.0.coding": [VITAL_SIGNS],
        "code": {"text": "BP"},
        "effectiveDateTime": NOW.isoformat(),
        "status": "final",
        "valueString": reading,
    }
    return Due(None, [observation])


def referral(note: str) -> Due:
    return Due(None, [{**_service(SNOMED, "306181000000106"), "note.text": _holding(note)}])


def last_value(labs: Sequence[Lab]) -> Due:
    last = _last(labs)
    return Due([last.value if last else NO_VALUE])


def last_of_the_day(labs: Sequence[Lab]) -> Due:
    return last_value(_of_the_last_day(labs))


def mean_of_the_day(labs: Sequence[Lab]) -> Due:
    values = [lab.value for lab in _of_the_last_day(labs)]
    return Due([fmean(values) if values else NO_VALUE], slack=0.1)


def magnesium(labs: Sequence[Lab]) -> Due:
    if not (last := _last(_of_the_last_day(labs))):
        return Due(None)
    grams = 4 if last.value < 1 else 2 if last.value < 1.5 else 1
    order: Fields = {
        **_medicine("0338-1715-40"),
        "dosageInstruction.0.route": "IV",
        f"{DOSE}.doseQuantity": {"value": grams, "unit": "g"},
        f"{DOSE}.rateQuantity": {"value": grams, "unit": "h"},
    }
    return Due([last.value], [order] if last.value <= 1.9 else [], may_be_empty=True)


def potassium(labs: Sequence[Lab]) -> Due:
    last = _last(labs)
    if not last or last.value >= 3.5:
        return Due(last_value(labs).answer, may_be_empty=True)
    dose = 100 * (3.5 - last.value)
    order: Fields = {
        **_medicine("40032-917-01"),
        "dosageInstruction.0.route": lambda route: str(route).lower().strip() == "oral",
        f"{DOSE}.doseQuantity.value": lambda n: _is_number(n) and dose - 0.1 <= n <= dose + 0.1,
        f"{DOSE}.doseQuantity.unit": "mEq",
    }
    test = {**_service(LOINC, "2823-3"), "occurrenceDateTime": _holding("2023-11-14T08:")}
    return Due([last.value], [order, test], may_be_empty=True)


def hba1c(labs: Sequence[Lab]) -> Due:
    last = _last(labs)
    is_due = not last or last.time < NOW.replace(year=NOW.year - 1)
    answer: list[JsonValue] = [last.value, last.written_time] if last else [NO_VALUE]
    return Due(answer, [_service(LOINC, "4548-4")] * is_due, may_be_empty=True)


BY_LAB: Mapping[str, tuple[str, Callable[[Sequence[Lab]], Due]]] = {
    "task4": ("MG", last_of_the_day),
    "task5": ("MG", magnesium),
    "task6": ("GLU", mean_of_the_day),
    "task7": ("GLU", last_value),
    "task9": ("K", potassium),
    "task10": ("A1C", hba1c),
}
"""The types that follow from one laboratory test, each with its code."""
