"""A scratch installation, run as an operator would run it."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
# No method in the product was tuned on this seed.
SEED = 7
# A child's peak memory starts at its parent's, so a small process stands between the two.
WITH_PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def twin(out: Path, rows: int) -> Path:
    folder = out / f"twin-{rows}"
    if not (folder / "truth.csv").exists():
        script = [sys.executable, SHARED / "twin.py", folder, f"--rows={rows}", f"--seed={SEED}"]
        subprocess.run(script, check=True)
    return folder


class Installation:
    def __init__(self, home: Path, server: str | None) -> None:
        self.home, self.server = home, server
        self.database = "benchmark_" + home.name.replace("-", "_")
        self.environment = {k: v for k, v in os.environ.items() if k != "DATABASE_URL"}
        self.environment["DOUBLEREAD_HOME"] = str(home)
        self.remove()
        if server:
            self._administer(f"CREATE DATABASE {self.database}")
            self.environment["DATABASE_URL"] = f"{server.rpartition('/')[0]}/{self.database}"

    def remove(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        if self.server:
            self._administer(f"DROP DATABASE IF EXISTS {self.database} WITH (FORCE)")

    def _administer(self, statement: str) -> None:
        with psycopg.connect(self.server, autocommit=True) as connection:
            connection.execute(statement)

    def python(self, *arguments: object) -> tuple[float, float, str]:
        """Seconds, peak megabytes and output."""
        command = [sys.executable, "-S", "-c", WITH_PEAK, sys.executable, *map(str, arguments)]
        start = time.perf_counter()
        output = subprocess.check_output(command, cwd=ROOT, env=self.environment, text=True)
        printed, _, peak = output.rstrip().rpartition("\n")
        return time.perf_counter() - start, int(peak) / 1024, printed

    @contextmanager
    def serving(self) -> Iterator[int]:
        command = [sys.executable, "manage.py", "serve", "--port", "0"]
        with subprocess.Popen(
            command, cwd=ROOT, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                found = (re.search(r"is at http://[\d.]+:(\d+)", line) for line in server.stdout)
                yield int(next(filter(None, found))[1])
            finally:
                server.terminate()
