"""Keeps the demo apart from any real installation."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

_made: set[Path] = set()


def isolate() -> None:
    """Points this process, and those it starts, at a new data folder that goes when it ends.

    It must run before the settings are read. Every setting of a real installation is dropped,
    so that its database, address and sign-on never meet the demo's accounts.
    """
    for name in [*os.environ]:
        if name == "DATABASE_URL" or name.startswith("DOUBLEREAD_"):
            del os.environ[name]
    home = tempfile.mkdtemp(prefix="doubleread-demo-")
    _made.add(Path(home))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    os.environ.update(DOUBLEREAD_HOME=home, DOUBLEREAD_DEMO="1")


def is_isolated(home: Path) -> bool:
    return home in _made
