import json

import pytest

from medgauge.benchmarks.tables.table import OwnTable, TableOptions
from tests.benchmarks.tables import samples_of


@pytest.fixture
def table(tmp_path):
    def table(content, template=None, **columns):
        """Text is saved as CSV, and anything else as JSON."""
        is_csv = isinstance(content, str)
        path = tmp_path / ("quiz.csv" if is_csv else "quiz.json")
        path.write_text(content if is_csv else json.dumps(content), encoding="utf-8")
        return OwnTable(path, TableOptions(columns=columns, question=template))

    return table


@pytest.fixture
def load(table):
    return lambda *arguments, **columns: samples_of(table(*arguments, **columns))
