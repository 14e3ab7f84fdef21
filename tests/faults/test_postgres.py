import time

import pytest

from benchmarks.client import Browser, Unexpected
from tests.faults import slow_work
from tests.faults.installation import wait_for
from tests.faults.team import Supervisor, answered, check_verdicts, coders_of, working


def test_postgresql_crashes_and_restarts_in_mid_work(install, postgres, tmp_path):
    site = install(postgres.new_database())
    sessions = site.seed(narratives=3000, coders=4, hours=30)
    slow_work.start(site, tmp_path / "release")
    server = site.serve().ready()
    coders = coders_of(sessions, [server.port], pause=0.2)
    with working(coders):
        wait_for(lambda: answered(coders) and slow_work.worker_pid(site))
        postgres.control("stop", "-m", "immediate")
        try:
            with pytest.raises(Unexpected, match="503"):
                Browser(server.port).request("/health/")
            time.sleep(1)
        finally:
            postgres.control("start")
        before = answered(coders)
        (tmp_path / "release").touch()
        wait_for(lambda: answered(coders) > before + 20)
        wait_for(lambda: site.value("SELECT state FROM coding_job") == "done")
    assert any(coder.retries for coder in coders)
    check_verdicts(site, coders)


def test_fifty_coders_share_two_web_processes_and_two_clusters(install, postgres):
    database = postgres.new_database()
    site = install(database)
    sessions = site.seed(narratives=2000, coders=50, hours=5)
    ports = [install(database).serve("--only", "web").ready().port for _ in range(2)]
    for _ in range(2):
        install(database).serve("--only", "workers").ready()
    site.python("""
        from coding.jobs import offer, start_job
        from coding.models.studies import Study
        from tests.faults.slow_work import note
        for _ in range(20):
            offer(start_job(study=Study.objects.get(), actor=None, title="Twice", work=note).pk)
    """)
    coders = coders_of(sessions, ports)
    supervisors = [Supervisor(n, sessions[n], ports, 1) for n in ("supervisor", "supervisor2")]
    with working(coders + supervisors):
        unresolved = "SELECT count(*) FROM review_pair WHERE status NOT IN ('agreed', 'ruled')"
        wait_for(lambda: time.sleep(0.5) or not site.value(unresolved), 500)
    assert not any(person.retries for person in coders + supervisors)
    check_verdicts(site, coders)
    assert answered(coders) == 2 * site.value("SELECT count(*) FROM review_pair")
    ruled = site.value("SELECT count(*) FROM review_pair WHERE status = 'ruled'")
    assert 0 < ruled == site.value("SELECT count(*) FROM review_ruling")
    wait_for(lambda: not site.value("SELECT count(*) FROM django_q_ormq"))
    assert site.value("SELECT count(*) FROM coding_event WHERE action = 'noted'") == 20


def test_statistics_follow_bulk_work_without_waiting_for_autovacuum(install, postgres):
    site = install(postgres.new_database())
    site.python("")  # makes the tables
    site.query("ALTER TABLE review_pair SET (autovacuum_enabled = false)")
    site.seed(narratives=2000, hours=20)
    site.run("export", "crashes", "queue", "--output", site.home / "queue.csv")
    analysed = "SELECT last_analyze IS NOT NULL FROM pg_stat_user_tables WHERE relname = '{}'"
    assert wait_for(lambda: site.value(analysed.format("review_pair")), 20)
    assert not site.value(analysed.format("review_ruling"))
