import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

MANAGE = Path(__file__).parents[2] / "manage.py"


def test_the_demo_refuses_to_run_inside_an_installation(db):
    with pytest.raises(CommandError, match="apart from your own data"):
        call_command("demo", port=0)
    assert not User.objects.exists()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Started with a real installation's settings, none of which it may use."""
    real, scratch = tmp_path_factory.mktemp("real"), tmp_path_factory.mktemp("scratch")
    environment = os.environ | {
        "DOUBLEREAD_HOME": str(real),
        "DATABASE_URL": f"postgresql:///real?host={real}",
        "DOUBLEREAD_URL": "https://doubleread.example.org",
        "TMPDIR": str(scratch),
    }
    command = [sys.executable, MANAGE, "demo", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        printed = ""
        try:
            while "Ctrl-C" not in printed and (line := process.stdout.readline()):
                printed += line
            yield SimpleNamespace(printed=printed, url=re.search(r"http://\S+", printed)[0])
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not [*real.iterdir(), *scratch.glob("doubleread-demo-*")]


def read(demo, role, *paths):
    """The pages' text, signed in with what the demo printed."""
    password = re.search(rf"^  {role} +(\S+)", demo.printed, re.M)[1]
    with requests.Session() as session:
        session.trust_env = False
        token = session.get(f"{demo.url}/sign-in/").cookies["csrftoken"]
        form = {"username": role, "password": password, "csrfmiddlewaretoken": token}
        session.post(f"{demo.url}/sign-in/", form)
        pages = [session.get(f"{demo.url}/studies/demo/{path}") for path in paths]
    assert all(page.ok and "data are synthetic" in page.text for page in pages)
    return [page.text for page in pages]


def test_it_listens_on_loopback(demo):
    assert demo.url.startswith("http://127.0.0.1:")


def test_the_coder_has_a_narrative_to_read(demo):
    assert "Does the narrative" in read(demo, "coder", "code/")[0]


def test_the_coder_can_practise(demo):
    link = re.search(r'demo/([^"]+)">practice narratives', read(demo, "coder", "code/mine/")[0])
    assert "nodded off" in read(demo, "coder", link[1])[0]


def test_the_last_year_is_routed_on_its_own_and_compared_with_the_others(demo):
    page = read(demo, "analyst", "routes/2/")[0]
    assert "2025" in page
    assert "shift" in page.lower()


def test_the_supervisor_has_disputes_to_rule_on(demo):
    assert len(re.findall(r"/disputes/\d+/", read(demo, "supervisor", "disputes/")[0])) > 5


def test_the_analyst_has_two_runs_compared_and_a_certificate(demo):
    runs, certificate = read(demo, "analyst", "audit/1/runs/", "routes/1/certificate/")
    assert "keywords" in runs
    assert "learned" in runs
    assert "alcohol" in certificate.lower()
