"""A whole installation in processes of its own, which a test may kill."""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import psutil
import psycopg

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"still waiting at line {condition.__code__.co_firstlineno}"
        )
        time.sleep(0.05)
    return result


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Postgres:
    """A private server. It refuses to run as root, so root runs it as `postgres`."""

    def __init__(self, programs):
        self.programs, self.port = programs, free_port()
        self.user = "postgres" if os.geteuid() == 0 else None
        self.data = tempfile.mkdtemp(prefix="doubleread-postgres-")
        if self.user:
            shutil.chown(self.data, self.user)
        self._run(
            "initdb", "-U", "postgres", "--auth=trust", "--no-sync", "-E", "UTF8", "--no-locale"
        )
        self.control("start")

    def control(self, *action):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.data}"
        self._run("pg_ctl", "-w", "-l", f"{self.data}/log", "-o", options, *action)

    def new_database(self):
        server, name = f"postgres://postgres@127.0.0.1:{self.port}", f"d{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as database:
            database.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.control("stop", "-m", "immediate")
        shutil.rmtree(self.data)

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.data, *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)


class Server:
    def __init__(self, installation, options, port):
        self.port, self.log_file = port, installation.home.with_name(f"{uuid.uuid4()}.log")
        with self.log_file.open("w") as log:
            self.process = installation.start(
                "serve", "--port", port, *options, stdout=log, stderr=log
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def ready(self):
        wait_for(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def children(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def kill(self):
        if self.process.poll() is None:
            children = self.children()
            self.process.kill()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        self.process.wait()


class Installation:
    def __init__(self, home, database_url=""):
        self.home, self.database_url, self.servers = home, database_url, []
        self.env = {k: v for k, v in os.environ.items() if not re.match("DOUBLEREAD_|DJANGO_", k)}
        self.env |= {
            "DOUBLEREAD_HOME": str(home),
            "DATABASE_URL": database_url,
            "DOUBLEREAD_JOB_SILENCE_SECONDS": "3",
            "PYTHONPATH": str(ROOT),
        }

    def start(self, *arguments, **options):
        command = [sys.executable, ROOT / "manage.py", *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, text=True, **options)

    def run(self, *arguments, refused=False, **options):
        """The command's output or, if it is to be refused, its message."""
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        output, errors = process.communicate()
        assert bool(process.returncode) == refused and "Traceback" not in errors, errors
        return errors if refused else output

    def python(self, code):
        """Run code inside the installation, and return what it leaves in `result`."""
        script = "from coding.database import prepare_database; prepare_database()\nresult = None\n"
        script += f"{textwrap.dedent(code)}\nimport json; print(json.dumps(result))"
        return json.loads(self.run("shell", "-v", 0, "-c", script).splitlines()[-1])

    def serve(self, *options, port=None):
        self.servers.append(Server(self, options, port or free_port()))
        return self.servers[-1]

    def query(self, sql):
        if self.database_url:
            database = psycopg.connect(self.database_url, autocommit=True)
        else:
            database = sqlite3.connect(
                self.home / "doubleread.sqlite3", timeout=60, isolation_level=None
            )
        with closing(database):
            cursor = database.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def value(self, sql):
        return self.query(sql)[0][0]

    def seed(self, *, narratives=300, coders=2, hours=1):
        """The study `crashes` with a sample drawn. Returns each person's session key."""
        return self.python(f"""
            from django.test import Client
            from tests import cast
            from django.conf import settings
            settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
            made = cast.make_cast(narratives={narratives}, coders={coders})
            made.draw(hours={hours})
            cast.join(made.study, "supervisor2", "supervisor")
            result = {{}}
            for member in made.study.member_set.all():
                client = Client()
                client.force_login(member.user)
                result[str(member)] = client.session.session_key
        """)
