import os
import shutil
from pathlib import Path

import pytest

from tests.faults.installation import Installation, Postgres


@pytest.fixture(scope="session")
def postgres():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL's programs are not installed")
    server = Postgres(Path(found[0]).resolve().parent)
    yield server
    server.close()


@pytest.fixture
def install(tmp_path):
    """Makes an installation in a new folder: on SQLite, or on the database that is given."""
    made = []

    def make(database_url=""):
        made.append(Installation(tmp_path / f"home{len(made)}", database_url))
        return made[-1]

    yield make
    for server in (server for installation in made for server in installation.servers):
        server.kill()


@pytest.fixture
def site(install, request):
    """An installation on the kind of database that the rest of the tests run on."""
    if os.environ.get("DATABASE_URL"):
        return install(request.getfixturevalue("postgres").new_database())
    return install()
