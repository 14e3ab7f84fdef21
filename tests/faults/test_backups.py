import json
import sqlite3
import stat
from contextlib import closing
from types import SimpleNamespace

from tests.faults.installation import wait_for
from tests.faults.team import answered, check_verdicts, coders_of, working

# Every value of every row, apart from the log of the backups themselves.
CONTENTS = """
    import hashlib, json
    from coding.backups import _models
    result = {}
    for model in _models():
        rows = model.objects.order_by("pk")
        rows = rows.exclude(study=None) if model.__name__ == "Event" else rows
        plain = lambda v: bytes(v).hex() if isinstance(v, bytes | memoryview) else str(v)
        text = json.dumps(list(rows.values_list()), sort_keys=True, default=plain)
        result[model.__name__] = hashlib.sha256(text.encode()).hexdigest()
"""


def estimates(site):
    audit = json.loads(site.run("audit", "crashes", "--json"))
    return audit["questions"], audit["overall"]


def test_an_installation_moves_to_postgresql_and_back_with_an_identical_audit(
    install, postgres, tmp_path
):
    first, second, third = install(), install(postgres.new_database()), install()
    first.python("""
        from tests.cast import make_cast
        cast = make_cast()
        cast.draw()
        for coder in cast.coders:
            cast.code(coder)
    """)
    first.run("backup", tmp_path / "unaudited")
    second.run("restore", tmp_path / "unaudited")
    assert second.python(CONTENTS) == first.python(CONTENTS)
    audit = estimates(first)
    assert audit[1]["f1"]["estimate"] and estimates(second) == audit
    second.run("add_member", "crashes", "coder3", "--role", "coder")
    second.run("backup", tmp_path / "audited")
    third.run("restore", tmp_path / "audited")
    assert third.python(CONTENTS) == second.python(CONTENTS)


def test_a_row_that_postgresql_cannot_hold_refuses_the_whole_restore(install, postgres, tmp_path):
    first, second = install(), install(postgres.new_database())
    first.seed()
    first.query("UPDATE coding_narrative SET original = 'JOHN SMITH' || char(0)")
    first.run("backup", tmp_path / "backup")
    message = second.run("restore", tmp_path / "backup", refused=True)
    assert "coding_narrative does not fit" in message and "SMITH" not in message
    assert second.value("SELECT count(*) FROM auth_user") == 0


def test_backup_and_restore_work_while_serving(site, tmp_path):
    sessions = site.seed(narratives=3000, hours=30)
    server, file = site.serve("--only", "web").ready(), tmp_path / "backup"
    coders = coders_of(sessions, [server.port], pause=0.2)
    with working(coders):
        wait_for(lambda: answered(coders))
        saved = [SimpleNamespace(acknowledged=list(c.acknowledged)) for c in coders]
        site.run("backup", file)
        after = answered(coders)
        wait_for(lambda: answered(coders) > after + 20)
    assert not any(coder.retries for coder in coders)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert sessions["analyst"].encode() not in file.read_bytes()
    assert "--replace" in site.run("restore", file, refused=True)
    assert "before-restore" in site.run("restore", file, "--replace")
    check_verdicts(site, saved)
    assert site.value("SELECT count(*) FROM review_verdict") < answered(coders)
    assert b"Sign in" in coders[0].browser.request("/sign-in/")


def test_a_bad_file_is_refused_and_nothing_is_overwritten(site, tmp_path):
    site.seed()
    good, cut, newer = (tmp_path / name for name in ("good", "cut", "newer"))
    site.run("backup", good)
    assert "exists" in site.run("backup", good, refused=True)
    cut.write_bytes(good.read_bytes()[:-20_000])
    assert "damaged" in site.run("restore", cut, "--replace", refused=True)
    newer.write_bytes(good.read_bytes())
    with closing(sqlite3.connect(newer, isolation_level=None)) as database:
        database.execute(
            "INSERT INTO django_migrations VALUES (999, 'coding', '9999', '2030-01-01')"
        )
    assert "newer Doubleread" in site.run("restore", newer, "--replace", refused=True)
    assert site.value("SELECT narrative_count FROM coding_study") == 300


def test_an_upgrade_backs_sqlite_up_first_and_the_older_backup_restores(install):
    site, other = install(), install()
    site.seed()
    site.run("migrate", "audit", "zero")
    assert not list(site.home.glob("*.backup"))
    site.run("add_member", "crashes", "coder3", "--role", "coder")
    (backup,) = site.home.glob("before-upgrade-*.backup")
    with closing(sqlite3.connect(backup)) as database:
        assert not database.execute("SELECT * FROM django_migrations WHERE app='audit'").fetchall()
    other.run("restore", backup)
    assert other.value("SELECT narrative_count FROM coding_study") == 300


def test_an_upload_that_waits_through_an_upgrade_still_reads(site):
    site.run("migrate")
    site.query("DELETE FROM django_migrations WHERE app = 'coding' AND name > '0002'")
    result = site.run(
        "shell",
        "-v",
        0,
        "-c",
        """if True:
        from coding.database import prepare_database
        from coding.imports.uploads import open_upload
        from coding.models.studies import Study
        from coding.models.uploads import Upload
        upload = Upload.objects.create(study=Study.objects.create(slug="s"), size=7)
        upload.chunk_set.create(number=0, data=b"id,text")
        prepare_database()
        print(open_upload(upload).read())
    """,
    )
    assert result.strip() == "b'id,text'"
