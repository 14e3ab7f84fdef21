import re
import socket
import stat
import subprocess

import pytest

from benchmarks.client import Browser, Unexpected
from tests.faults import slow_work
from tests.faults.installation import ROOT, alive, wait_for

PASSWORD = "a long enough password"


def test_commands_that_start_together_on_an_empty_installation_agree(site):
    site.home.mkdir(mode=0o755)
    codebook = ROOT / "fixtures" / "crash_codebook.json"
    commands = [
        site.start("create_study", f"s{n}", "--codebook", codebook, stdout=subprocess.DEVNULL)
        for n in range(3)
    ]
    assert [command.wait() for command in commands] == [0, 0, 0]
    assert site.value("SELECT count(*) FROM coding_study") == 3
    assert stat.S_IMODE(site.home.stat().st_mode) == 0o700


def test_the_public_url_is_the_one_setting_behind_a_proxy(site):
    site.env["DOUBLEREAD_URL"] = url = "https://doubleread.example.org"
    site.run("check", "--deploy", "--fail-level", "WARNING")
    server = site.serve("--only", "web").ready()
    browser, proxy = Browser(server.port), {"Host": "doubleread.example.org", "Origin": url}
    assert browser.request("/health/") == b"ok\n"
    link = re.search(rf"{url}(/setup/\S+)", server.log)[1]
    browser.request(link, None, proxy)
    browser.request(
        link, {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}, proxy
    )
    assert browser.cookies["sessionid"]["secure"]
    assert b"Accounts" in browser.request("/administration/", None, proxy)
    with pytest.raises(Unexpected, match="400"):
        browser.request("/sign-in/", None, {"Host": "other.example.org"})
    assert server.log.count(link) == 1


def test_a_bad_setting_or_a_taken_port_gets_a_plain_message(install):
    site = install()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in site.run("serve", "--port", taken.getsockname()[1], refused=True)
    assert "DOUBLEREAD_URL" in site.run("serve", "--host", "0.0.0.0", refused=True)
    for name, value in {
        "DOUBLEREAD_URL": "example.org",
        "DOUBLEREAD_IDLE_MINUTES": "soon",
        "DOUBLEREAD_SECRET_KEY": "hunter2",
        "DATABASE_URL": "postgres://user:hunter2%@/name",
    }.items():
        site = install()
        site.env[name] = value
        message = site.run("serve", refused=True)
        assert name in message and "hunter2" not in message


def test_a_job_outlives_a_shutdown_a_killed_server_and_a_killed_worker(site, tmp_path):
    slow_work.start(site, tmp_path / "release")
    for signal in ("terminate", "kill"):
        server = site.serve().ready()
        wait_for(lambda: slow_work.worker_pid(site))
        children = server.children()
        getattr(server.process, signal)()
        assert server.process.wait() == (0 if signal == "terminate" else -9)
        wait_for(lambda children=children: not any(map(alive, children)))
        assert site.query("SELECT state, attempts FROM coding_job") == [("queued", 0)]
        assert "Traceback" not in server.log
    server = site.serve("--only", "workers").ready()
    first = wait_for(lambda: slow_work.worker_pid(site))
    next(child for child in server.children() if child.pid == first).kill()
    wait_for(lambda: slow_work.worker_pid(site) not in (None, first))
    (tmp_path / "release").touch()
    wait_for(lambda: site.value("SELECT state FROM coding_job") == "done")
