from pathlib import Path

from medgauge.benchmarks.demo.packing import write_zip
from medgauge.benchmarks.demo.spots import PICTURED
from medgauge.utils.io.files import write_text

CHOICES = "Choice A,Choice B,Choice C,Choice D"


def write(root: Path) -> None:
    folder = root / "PMC_VQA"
    first = [f"Figure_path,Question,Answer,{CHOICES},Answer_label\n"]
    second = [f"index,Figure_path,Caption,Question,{CHOICES},Answer,split\n"]
    pictures = {}
    for number, (question, picture) in enumerate(PICTURED):
        name, gold = f"PMC{number // 2}_fig{number}.jpg", question.choices[question.gold]
        pictures[name] = picture
        choices = ",".join(f" {letter}:{text} " for letter, text in question.options.items())
        first.append(f"{name}, {question.text} ,{gold},{choices},{question.letter}\n")
        caption = f"The solution is {gold}."
        second.append(
            f"{number},{name},{caption},{question.text},{choices},{question.letter},test\n"
        )
    write_text(folder / "test.csv", "".join(first))
    write_text(folder / "test_clean.csv", "".join(first[:-1]))
    write_text(folder / "test_2.csv", "".join(second))
    for archive, top in (("images.zip", "images"), ("images_2.zip", "figures")):
        write_zip(folder / archive, {f"{top}/{name}": data for name, data in pictures.items()})
