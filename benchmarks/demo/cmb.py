from pathlib import Path

from medgauge.benchmarks.demo.exam import CHINESE, CHINESE_SEVERAL
from medgauge.benchmarks.text.cmb import KEY_FILE, TEST_FILE, VAL_FILE
from medgauge.utils.io.files import write_json

EXAMS = [("医师考试", "执业医师"), ("医师考试", "规培结业"), ("护理考试", "护士执业资格")]


def write(root: Path) -> None:
    items = [(question.text, question.options, question.letter) for question in CHINESE]
    test, key, val = [], [], []
    for number, (text, options, gold) in enumerate([*items, *CHINESE_SEVERAL], 1):
        exam_type, exam_class = EXAMS[number % len(EXAMS)]
        about = {
            "exam_type": exam_type,
            "exam_class": exam_class,
            "exam_subject": "基础医学",
            "question_type": "单项选择题" if len(gold) == 1 else "多项选择题",
        }
        asked = {"question": text, "option": {**options, "F": None}}
        test.append({"id": number, **about, **asked})
        key.append({"id": number, **about, "answer": gold})
        val.append({**about, **asked, "answer": gold})
    folder = root / "CMB"
    write_json(folder / "CMB-Exam" / "CMB-test" / TEST_FILE, test)
    write_json(folder / "CMB-Exam" / "CMB-val" / VAL_FILE, val[-4:])
    write_json(folder / KEY_FILE, key)
