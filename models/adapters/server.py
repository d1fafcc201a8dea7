"""The released path of upstream_servers/server.py, which users' scripts still start."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    server = Path(__file__).resolve().parents[1] / "upstream_servers" / "server.py"
    runpy.run_path(str(server), run_name="__main__")
