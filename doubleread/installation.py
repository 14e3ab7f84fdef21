"""What the settings need before Django starts: the data folder, the secret key, the address."""

import os
import secrets
import stat
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path
lazy import psycopg
lazy from filelock import FileLock

from coding.errors import Refusal


def data_folder() -> Path:
    named = os.environ.get("DOUBLEREAD_HOME")
    home = Path(named or user_data_path("doubleread", appauthor=False)).expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = home.stat().st_mode
    if mode & stat.S_ISVTX:
        raise Refusal(f"Everyone shares {home}. Set DOUBLEREAD_HOME to a folder of its own.")
    if mode & 0o077:
        home.chmod(0o700)
    return home


def secret_key(home: Path, database_url: str) -> str:
    """Made on first start, and kept where every process of the installation finds the same one."""
    if key := os.environ.get("DOUBLEREAD_SECRET_KEY"):
        if len(key) < 50:
            raise Refusal("DOUBLEREAD_SECRET_KEY must have at least 50 characters.")
        return key
    fresh = secrets.token_urlsafe(48)
    if database_url:
        return _shared_key(database_url, fresh)
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(fresh, encoding="ascii")
        return path.read_text(encoding="ascii")


def _shared_key(database_url: str, fresh: str) -> str:
    try:
        with psycopg.connect(database_url, connect_timeout=10) as database:
            database.execute("SELECT pg_advisory_xact_lock(hashtext('doubleread_key'))")
            database.execute("CREATE TABLE IF NOT EXISTS doubleread_key (key text NOT NULL)")
            if row := database.execute("SELECT key FROM doubleread_key").fetchone():
                return row[0]
            database.execute("INSERT INTO doubleread_key VALUES (%s)", [fresh])
            return fresh
    except psycopg.Error as error:
        # The message for a malformed URL quotes it, password and all.
        malformed = isinstance(error, psycopg.ProgrammingError) and not error.sqlstate
        cause = "it is not a valid PostgreSQL URL." if malformed else error
        raise Refusal(f"DATABASE_URL cannot be used: {cause}") from None


def public_url(home: Path) -> str:
    """With none named, it is wherever `serve` last listened, so that printed links work."""
    url = os.environ.get("DOUBLEREAD_URL", "").strip().rstrip("/").lower()
    if not url:
        last = home / "address"
        return (last.exists() and last.read_text(encoding="ascii")) or "http://127.0.0.1:8000"
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or any(parts[2:]):
        raise Refusal("DOUBLEREAD_URL must be like https://doubleread.example.org, with no path.")
    return url.removesuffix(":443" if parts.scheme == "https" else ":80")


def whole_number(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or not 1 <= int(value) <= 10**6:
        raise Refusal(f"{name} must be a whole number from 1 to 1,000,000.")
    return int(value)
