"""A real process is killed or interrupted in mid-run, and the same command finishes the run."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.cast import CODEBOOK
from tests.coding.model_server import KEY, ModelServer

SIZE, IN_FLIGHT = 120, 6
SET_UP = f"""
import django; django.setup()
from coding.database import prepare_database; prepare_database()
from coding.studies import create_study
from tests.cast import put_columns
study = create_study(slug="crashes", codebook={json.dumps(CODEBOOK)}, actor=None)
names = [f"crash <{{at}}>" for at in range({SIZE})]
put_columns(study, {{"id": names, "text": names}})
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("scorer", "how", "paid_twice"),
    [
        ("systemone", "SIGKILL", IN_FLIGHT),
        ("chat", "SIGKILL", IN_FLIGHT),
        ("systemone", "SIGINT", 0),
    ],
)
def test_at_most_the_calls_in_flight_are_paid_twice(tmp_path, scorer, how, paid_twice):
    env = os.environ | {
        "DOUBLEREAD_HOME": str(tmp_path),
        "DJANGO_SETTINGS_MODULE": "doubleread.settings",
        "DATABASE_URL": "",
        "TYPESAFE_API_KEY": KEY,
        "OPENAI_API_KEY": KEY,
    }
    where = {"env": env, "cwd": Path(__file__).parents[2], "text": True}
    subprocess.run([sys.executable, "-c", SET_UP], check=True, **where)
    with ModelServer(latency=0.1) as server:
        reached = threading.Event()
        server.fault = lambda number, text: reached.set() if number == 30 else None
        command = [sys.executable, "manage.py", "score", "crashes", "--run", "new"]
        command += ["--scorer", scorer, "--base-url", server.url(scorer), "--rate", "500"]
        command += ["--concurrency", str(IN_FLIGHT)]
        with subprocess.Popen(command, **where) as worker:
            assert reached.wait(120)
            worker.send_signal(getattr(signal, how))
        assert worker.returncode != 0
        assert len(server.requests) < SIZE
        server.latency = 0
        assert f"Scored {SIZE} of {SIZE}" in subprocess.check_output(command, **where)
    assert SIZE == len(set(server.texts)) <= len(server.texts) <= SIZE + paid_twice
