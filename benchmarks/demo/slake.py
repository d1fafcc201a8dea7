from pathlib import Path

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.packing import write_zip
from medgauge.utils.io.files import write_json

PICTURES = [("circle", "left"), ("square", "right")]
# Picture, language, answer type, question and answer.
ITEMS = [
    (0, "en", "CLOSED", "Is there a bright spot?", "Yes"),
    (1, "en", "CLOSED", "Is the bright spot round?", "No"),
    (0, "en", "CLOSED", "Is the spot on the left or the right of the picture?", "Left"),
    (1, "en", "OPEN", "What shape is the bright spot?", "Square"),
    (0, "zh", "CLOSED", "图中有亮斑吗?", "有"),
    (1, "zh", "CLOSED", "图中包含圆形亮斑吗?", "不包含"),
    (1, "zh", "CLOSED", "亮斑在图片的左侧还是右侧?", "右侧"),
    (0, "zh", "OPEN", "亮斑是什么颜色?", "白色"),
]


def write(root: Path) -> None:
    rows = [
        {
            "img_id": picture,
            "img_name": f"xmlab{picture}/source.jpg",
            "question": question,
            "answer": answer,
            "q_lang": language,
            "location": "Brain",
            "modality": "MRI",
            "answer_type": answer_type,
            "base_type": "vqa",
            "content_type": "Abnormality",
            "triple": ["vhead", "_", "_"],
            "qid": number,
        }
        for number, (picture, language, answer_type, question, answer) in enumerate(ITEMS)
    ]
    write_json(root / "SLAKE" / "test.json", rows)
    pictures = {
        f"imgs/xmlab{number}/source.jpg": scan(shape, side, kind="JPEG")
        for number, (shape, side) in enumerate(PICTURES)
    }
    write_zip(root / "SLAKE" / "imgs.zip", pictures)
