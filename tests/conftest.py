import logging
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from jinja2 import UndefinedError

from medgauge import cli
from medgauge.planning import default_judge
from medgauge.utils.io.hub import turn_off_telemetry
from tests.support import FaultServer, Run, flags
from tests.support.batch_stand_in import provider  # noqa: F401 - a fixture
from tests.support.exams import sit  # noqa: F401 - a fixture
from tests.support.scripted_server import scripted  # noqa: F401 - a fixture

turn_off_telemetry()

TESTS = Path(__file__).parent
NEED_TORCH = (
    "models/local",
    *("models/hf", "models/clip", "models/vllm", "models/upstream_servers", "models/replicas"),
    *("models/test_families_tiny.py", "models/test_real_models.py", "models/test_capabilities.py"),
    "models/api/test_served.py",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests that need no model")


def pytest_ignore_collect(collection_path, config):
    """Importing torch alone would take a tenth of the quick tier's time."""
    if config.getoption("quick") and any(collection_path == TESTS / path for path in NEED_TORCH):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    def is_slow(item):
        marked = any(map(item.get_closest_marker, ("slow", "real_model", "gpu")))
        return marked or not {"real_data", "browser"}.isdisjoint(item.fixturenames)

    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]


@pytest.fixture(autouse=True)
def _no_keys_and_own_cache(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "AZURE_OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MEDGAUGE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(autouse=True)
def _no_page_is_lost_to_a_bug():
    """A run outlives its report's failure, so only the log would show one."""
    bugs, log = [], logging.getLogger("medgauge.render.html")

    def note(record):
        slips = (UndefinedError, LookupError, AttributeError, TypeError)
        bugs.extend(each for each in record.args or () if isinstance(each, slips))
        return True

    log.addFilter(note)
    yield
    log.removeFilter(note)
    assert not bugs


@pytest.fixture(autouse=True)
def _first_default_judge(monkeypatch):
    """So that no test depends on the day on which it runs."""
    monkeypatch.setattr(default_judge, "today", lambda: default_judge.FIRST_ENDS - timedelta(1))


@pytest.fixture(scope="session")
def real_data():
    """Other people's data, which the repository cannot hold, laid out as for --datasets_path."""
    folder = Path(os.environ.get("MEDGAUGE_TEST_DATA") or "no such folder")
    if not folder.is_dir():
        pytest.skip("set MEDGAUGE_TEST_DATA to a folder of real benchmark files")
    return folder.resolve()


@pytest.fixture
def serve(tmp_path):
    """Starts fault servers, and stops them when the test ends."""
    servers = []

    def start(**options):
        servers.append(FaultServer(tmp_path / f"server-{len(servers)}", **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def command(tmp_path, capsys):
    """Runs the command line in this process: command("list"), or command(eval_datasets=...)."""

    def run(*words, **settings):
        if "eval_datasets" in settings:
            settings.setdefault("output_path", tmp_path / "out")
        capsys.readouterr()
        code = cli.run([*map(str, words), *flags(**settings)])
        printed = capsys.readouterr()
        return Run(
            code, printed.out + printed.err, Path(settings.get("output_path", "")), printed.err
        )

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("chromium is not on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
