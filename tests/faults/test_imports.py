"""Imports and verdicts while processes are killed or the disk fills.

The long run is `KILLS=100 pytest -s --timeout 0 tests/faults/test_imports.py -k killed`.
"""

import os
import random
import time
from collections import Counter

from coding.faults import DISK_FULL
from tests.faults.installation import wait_for
from tests.faults.team import answered, check_verdicts, coders_of, working

KILLS = int(os.environ.get("KILLS", "3"))
ROWS = 20_000
HELD = "not_before > '2900-01-01'"
ACTIVE = f"SELECT state FROM coding_job WHERE state IN ('queued', 'running') AND NOT {HELD}"
COUNT = "SELECT narrative_count FROM coding_study"
FULL_POSTGRES = """
    CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE disk_full; END $$;
    CREATE TRIGGER no_room BEFORE INSERT ON coding_block FOR EACH ROW
    WHEN (NEW.id > {last} + 6) EXECUTE FUNCTION no_room()
"""


def upload(site, files):
    """Start an import of each file, and hold its job back until `release`."""
    site.python(f"""
        import gzip
        from django.core.files.base import ContentFile
        from coding.imports.importing import Options
        from coding.imports.uploads import save_upload, start_import
        from coding.models.jobs import Job
        from coding.models.studies import Study
        for n in range({files}):
            rows = "".join(f"F{{n}}-{{at}},Crash F{{n}}-{{at}}\\n" for at in range({ROWS}))
            file = ContentFile(gzip.compress(f"id,text\\n{{rows}}".encode(), 1), f"F{{n}}.csv.gz")
            saved = save_upload(study=Study.objects.get(), kind="narratives", file=file, actor=None)
            start_import(upload=saved, options=Options(), actor=None)
        Job.objects.update(not_before="2999-01-01T00:00Z")
    """)


def release(site):
    site.query(
        "UPDATE coding_job SET not_before = '2001-01-01', heartbeat = '2000-01-01' "
        f"WHERE id = (SELECT min(id) FROM coding_job WHERE {HELD})"
    )


def begin_import(site):
    """Wait for the interrupted import to run again or, if there is none, for the next."""
    attempts = "SELECT sum(attempts) FROM coding_job"
    earlier = site.value(attempts)
    if site.query(ACTIVE) == [("running",)]:
        wait_for(lambda: site.value(attempts) > earlier or not site.query(ACTIVE), 600)
    elif not site.query(ACTIVE):
        release(site)
    wait_for(lambda: site.query(ACTIVE) != [("queued",)], 600)
    return time.monotonic()


def imported(site):
    """For each file, its narratives that can be read with their own text."""
    return site.python("""
        from collections import Counter
        from coding.models.studies import Study
        from coding.store import Store
        store = Store(Study.objects.get())
        rows = zip(store.read("id").to_pylist(), store.read("text").to_pylist())
        result = Counter(key.split("-")[0] for key, text in rows if text == f"Crash {key}")
    """)


def test_nothing_is_lost_doubled_or_half_done_when_everything_is_killed(site):
    base, rng, hit = 2000 + 500 * KILLS, random.Random(0), Counter()
    site.env["DOUBLEREAD_JOB_SILENCE_SECONDS"] = "1"
    sessions = site.seed(narratives=base, coders=4, hours=10 + 4 * KILLS)
    upload(site, KILLS + KILLS // 10 + 1)
    server = site.serve()
    coders = coders_of(sessions, [server.port], pause=0.4)
    with working(coders):
        for kill in range(KILLS):
            before = answered(coders)
            wait_for(lambda before=before: answered(coders) > before, 600)
            # Now and then an import is left in peace, to learn how long one takes at present.
            if kill % 10 == 0 or rng.random() < 0.5:
                wait_for(lambda: not site.query(ACTIVE), 600)
            if kill % 10 == 0:
                started = begin_import(site)
                wait_for(lambda: not site.query(ACTIVE), 600)
                seconds = time.monotonic() - started
            begin_import(site)
            for coder in coders:
                coder.pause = 0
            time.sleep(rng.uniform(0, 1.5 * seconds))
            server.kill()
            hit.update(state for (state,) in site.query(ACTIVE))
            assert (site.value(COUNT) - base) % ROWS == 0
            for coder in coders:
                coder.pause = 0.4
            server = site.serve(port=server.port)
        before = answered(coders)
        wait_for(lambda: answered(coders) > before and not site.query(ACTIVE), 600)
    check_verdicts(site, coders)
    files = imported(site)
    assert set(files.values()) <= {ROWS} and site.value(COUNT) == base + ROWS * len(files)
    jobs = site.query(f"SELECT title, state, message FROM coding_job WHERE NOT {HELD}")
    for title, state, message in jobs:
        file = title.split()[1].split(".")[0]
        assert file in files if state == "done" else "interrupted 3 times" in message
    ends = Counter((state, message[:30] * (state != "done")) for _, state, message in jobs)
    print(f"{answered(coders):,} verdicts acknowledged; jobs at the kills {hit}; ends {ends}")


def test_a_file_of_verdicts_is_whole_after_its_command_dies_halfway(site, tmp_path):
    site.seed(narratives=2000)
    file, exported = tmp_path / "in.csv", tmp_path / "out.csv"
    rows = [f"R{at:05},phone,coder{n},yes" for at in range(2000) for n in (1, 2)]
    file.write_text("\n".join(["id,question,coder,verdict", *rows]))
    dying = f"""if True:
        import os
        from django.core.management import call_command
        from review import backlog
        backlog.give_way = lambda: os._exit(9)
        call_command("import_verdicts", "crashes", {str(file)!r})
    """
    assert site.start("shell", "-v", 0, "-c", dying).wait() == 9
    assert site.value("SELECT count(*) FROM review_backlog") > 0
    site.run("export", "crashes", "verdicts", "--output", exported)
    assert len(exported.read_text().splitlines()) == 1 + len(rows)
    assert "Nothing changed" in site.run("import_verdicts", "crashes", file)


def test_a_full_disk_fails_an_import_visibly_and_it_can_be_repeated(site):
    """SQLite's own error comes from a limit on its pages, and PostgreSQL's from a trigger."""
    site.seed()
    upload(site, 1)
    release(site)
    if site.database_url:
        site.query(FULL_POSTGRES.format(last=site.value("SELECT max(id) FROM coding_block")))
    site.python("""
        from django.db import connection
        from tests.cast import run_jobs
        if connection.vendor == "sqlite":
            (pages,) = connection.cursor().execute("PRAGMA page_count").fetchone()
            limit = f"PRAGMA max_page_count = {pages + 15}"
            connection.settings_dict["OPTIONS"]["init_command"] += f"; {limit}"
            connection.close()
        run_jobs()
    """)
    assert site.query("SELECT state, message FROM coding_job") == [("failed", DISK_FULL)]
    assert site.value(COUNT) == 300 and not imported(site)
    if site.database_url:
        site.query("DROP TRIGGER no_room ON coding_block")
    site.query("UPDATE coding_job SET state = 'queued'")
    site.python("from tests.cast import run_jobs; run_jobs()")
    assert imported(site) == {"F0": ROWS}
