from tests.support.exams import sit  # noqa: F401 - a fixture
