#!/usr/bin/env bash
# Sets up what the tests need and runs them. Arguments go on to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
source scripts/environment.sh
find_or_make_environment "$PWD" test
# Two test processes that each took every core would only get in each other's way.
export OMP_NUM_THREADS="${OMP_NUM_THREADS:-1}"
# Hundreds of tests start the program anew, and Python may be kept from saving its bytecode.
"$python" -m compileall -q medgauge benchmarks metrics models utils tests/support
exec "$python" -m pytest --numprocesses 2 --dist worksteal --durations 10 "$@"
