# Sourced by eval.sh, test.sh and CI.

# find_or_make_environment CHECKOUT EXTRAS
# Sets $python to the active Python if it has all that is needed, else to that of CHECKOUT/.venv,
# which is first made, filled or brought to the versions in requirements.lock where necessary.
# EXTRAS are joined by commas, and may start with `light`, which wanted.py explains.
find_or_make_environment() {
  local checkout="$1" extra="$2" lock="$1/requirements.lock"
  local venv="$checkout/.venv" check="$checkout/scripts/is_ready.py"

  # A user's own versions will do for an evaluation. The tests vouch for the locked ones.
  local lock_of_active=""
  if [[ "$extra" == test ]]; then lock_of_active="$lock"; fi
  for python in python python3; do
    if PYTHONPATH="$checkout" "$python" "$check" "$extra" "$lock_of_active" 2>/dev/null; then return; fi
  done

  python="$venv/bin/python"
  # vLLM is compiled against one release of PyTorch, so the lock's would break it.
  if [[ "$extra" == *vllm* ]] || compgen -G "$venv/lib/*/site-packages/vllm-*" >/dev/null; then
    lock=""
    if [[ "$extra" == test ]]; then
      echo "$venv holds vLLM, so its versions are not the locked ones. Delete it to test those." >&2
    fi
  fi
  if PYTHONPATH="$checkout" "$python" "$check" "$extra" "$lock" 2>/dev/null; then return; fi

  "$python" -m pip --version >/dev/null 2>&1 || make_venv "$venv"
  install_packages "$checkout" "$extra" "$lock" >&2 || {
    echo "The install failed; pip's reason is above. Run this again once it is fixed." >&2
    if [[ -n "$lock" && "$extra" != test ]]; then
      echo "To use other versions than the locked ones, activate an environment that has them:" >&2
      printf '  source %q && pip install --editable %q\n' "$venv/bin/activate" "$checkout" >&2
    fi
    exit 2
  }
}

install_packages() {
  local checkout="$1" extra="$2" lock="$3" installer=("$python" -m pip install)
  if [[ "$extra" != light* ]]; then
    echo "Installing medgauge${extra:+[$extra]} into $checkout/.venv. With PyTorch this takes a few minutes."
    "${installer[@]}" --quiet ${lock:+--constraint "$lock"} --editable "$checkout${extra:+[$extra]}"
    return
  fi
  # uv reads none of pip's settings, such as a mirror, so it is used only where the user has it.
  # Compiling every module of every package would take as long as all the rest.
  installer+=(--no-compile)
  if command -v uv >/dev/null; then installer=(uv pip install --python "$python"); fi
  echo "Installing what this command needs into $checkout/.venv. PyTorch is added when a run needs it."
  "$python" "$checkout/scripts/wanted.py" "$extra" >"$checkout/.venv/wanted.txt" &&
    "${installer[@]}" --quiet ${lock:+--constraint "$lock"} --requirement "$checkout/.venv/wanted.txt"
}

make_venv() {
  local venv="$1" candidate
  for candidate in python3 python python3.13 python3.12 python3.11 ""; do
    if [[ -z "$candidate" ]]; then
      echo "medgauge needs Python 3.11 or newer, and none is on the PATH." >&2
      exit 2
    fi
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then break; fi
  done
  "$candidate" -m venv "$venv" || {
    echo "Could not make $venv. On Debian or Ubuntu: apt install python3-venv" >&2
    exit 2
  }
}
