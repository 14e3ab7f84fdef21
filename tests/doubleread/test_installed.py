"""The product as a user installs it, run outside the checkout."""

import os
import re
import site
import subprocess
import sys
import venv
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.client import Browser

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new environment with the wheel in it. It borrows its dependencies, to need no network."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(folder / "env", with_pip=True)
    pip = [folder / "env/bin/pip", "install", "--no-deps", "--no-index", *folder.glob("*.whl")]
    subprocess.run(pip, check=True, capture_output=True)
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    own = ("DATABASE_URL", "DJANGO_SETTINGS_MODULE", "PYTHONPATH", "DOUBLEREAD_HOME")
    kept = {name: value for name, value in os.environ.items() if name not in own}
    return kept | {"PATH": f"{folder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"}


def test_the_tutorial_runs_as_written(environment, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    subprocess.run(["bash", "-ec", "".join(blocks)], cwd=tmp_path, env=environment, check=True)
    assert "Methods" in (tmp_path / "audit.html").read_text()
    weights = pd.read_csv(tmp_path / "reference.csv").groupby("question").weight.sum()
    assert weights.tolist() == pytest.approx([3000] * 16)
    assert set(pd.read_csv(tmp_path / "dataset.csv").alcohol_involved_source) == {"model", "coders"}


def test_the_demo_serves_a_coder(environment, tmp_path):
    command = ["doubleread", "demo", "--port=0"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            coder = Browser(int(re.search(r"http://127.0.0.1:(\d+)", printed)[1]))
            coder.sign_in("coder", re.search(r"coder +(\w+)", printed)[1])
            assert b"synthetic" in coder.request("/studies/demo/code/")
            assert b"--accent" in coder.request("/static/doubleread.css")
            assert coder.open_sheet("demo").text
        finally:
            demo.terminate()
