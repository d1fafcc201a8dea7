"""Runs a table of questions on a model function, and keeps what it was asked."""

import medgauge
from tests.support import Run, write_questions


class Exam:
    def __init__(self, folder, count=4):
        self.folder = folder
        self.table = write_questions(folder / "quiz.csv", count)
        self.requests = []

    def run(self, answer, out="out", **settings):
        def model(request):
            self.requests.append(request)
            return answer(request)

        self.requests.clear()
        settings = {"eval_datasets": self.table, "model_path": "mine"} | settings
        medgauge.evaluate(model=model, output_path=self.folder / out, **settings)
        return Run(0, "", self.folder / out)

    def asked(self, item):
        return next(request for request in self.requests if request.id == item)
