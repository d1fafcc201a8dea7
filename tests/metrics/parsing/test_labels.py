import pytest

from medgauge.metrics.parsing.labels import bare, read_class, read_labels

LABELS = ("Edema", "Pleural_Effusion", "Nodule or mass")
NAMES = {bare(label): label for label in LABELS}


@pytest.mark.parametrize(
    ("reply", "decisions"),
    [
        ("Edema: yes\nPleural effusion: no\nNodule or mass: No.", "100"),
        ("Here:\n1. **Edema**: Yes, mild.\n2. **Pleural Effusion:** absent", "10-"),
        ("- edema - present\n- nodule or mass - not seen", "1-0"),
        ("Edema: 0, Pleural effusion: 1, Nodule or mass: 0", "010"),
        ("| Edema | yes |\n| Pleural effusion | no |", "10-"),
        ('```json\n{"findings": {"edema": true, "Pleural_Effusion": "no"}}\n```', "10-"),
        ("<think>Edema: no</think>Edema: yes", "1--"),
        ("Edema: yes\nEdema: no\nPleural effusion: maybe\nNodule or mass: -1", "---"),
        ("Edema: 0.8\nPleural effusion: yes or no", "---"),
        ("Edema, nodule or mass", "101"),
        ("Edema|Pleural_Effusion", "110"),
        ('["Edema"]', "100"),
        ("The image shows edema and pleural effusion.", "110"),
        (r"It is wet, so \boxed{edema}", "100"),
        ("No edema. Pleural effusion.", "01-"),
        ("There is no edema.", "0--"),
        *[(nothing, "000") for nothing in ("None.", "No Finding", "[]", "Findings: none")],
        *[
            (doubt, "---")
            for doubt in ("", "Possibly edema", "Edema or pleural effusion", "Edema?")
        ],
        ("I cannot tell whether there is edema.", "---"),
    ],
)
def test_findings(reply, decisions):
    read = read_labels(reply, NAMES)
    assert "".join(str(read.get(label, "-")) for label in LABELS) == decisions


def test_a_reply_that_was_cut_off_decides_only_its_whole_lines():
    assert read_labels("Edema: yes\nPleural effusion: no", NAMES, cut_off=True) == {"Edema": 1}
    assert read_labels("Edema\nPleural", NAMES, cut_off=True) == {}


def test_a_class_is_its_whole_name():
    assert read_class("The answer is pleural effusion.", NAMES) == "Pleural_Effusion"
    assert read_class("Not edema", NAMES) is None
    assert bare("HER2+") != bare("HER2-")
