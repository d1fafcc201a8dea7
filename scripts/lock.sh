#!/usr/bin/env bash
# Writes requirements.lock, the versions that eval.sh, test.sh and CI install.
# Arguments go on to `uv pip compile`. Run ./test.sh afterwards, also with `-m sweep`.
#   scripts/lock.sh                            follows a changed requirement, and keeps the other pins
#   scripts/lock.sh --upgrade                  takes the newest versions
#   scripts/lock.sh --upgrade -P 'torch<2.15'  does so, but holds one package back
set -euo pipefail
checkout="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

# Nothing is installed here, since an outdated lock may be impossible to install.
PATH="$PATH:$checkout/.venv/bin"
if ! command -v uv >/dev/null; then
  echo "The lock is written by uv. Install it with: pip install uv" >&2
  exit 2
fi

# With `fewest`, newer Pythons get the versions that were tested on the oldest.
# Annotations would record the paths of local constraint files.
exec uv pip compile "$checkout/pyproject.toml" --extra test --output-file "$checkout/requirements.lock" \
  --universal --python-version 3.11 --fork-strategy fewest --no-python-downloads \
  --no-annotate --custom-compile-command scripts/lock.sh "$@" >/dev/null
