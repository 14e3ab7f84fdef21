"""Simulated people who keep working over HTTP, and repeat whatever was not acknowledged."""

import random
import re
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.client import HTTPException

from benchmarks.client import Browser, Unexpected

STUDY = "/studies/crashes"


class Stopped(Exception):
    pass


class Person(threading.Thread):
    """Each request goes to any of the ports, as it would behind a load balancer."""

    def __init__(self, name, session, ports, pause=0.05):
        super().__init__(name=name, daemon=True)
        self.browser, self.ports, self.pause = Browser(ports[0]), ports, pause
        self.browser.cookies["sessionid"] = session
        self.random, self.stop = random.Random(name), threading.Event()
        self.acknowledged, self.retries, self.error = [], 0, None

    def run(self):
        try:
            while not self.stop.wait(self.pause):
                self.step()
        except Stopped:
            pass
        except Exception as error:
            self.error = error

    def persist(self, request, *arguments):
        while True:
            self.browser.port = self.random.choice(self.ports)
            try:
                return request(*arguments)
            except (OSError, HTTPException, Unexpected) as error:
                if isinstance(error, Unexpected) and not str(error).startswith("50"):
                    raise
                self.retries += 1
                if self.stop.is_set():
                    raise Stopped from None
                time.sleep(0.1)


class Coder(Person):
    sheet = None

    def step(self):
        self.sheet = self.sheet or self.persist(self.browser.open_sheet, "crashes")
        if sheet := self.sheet:
            answers = {field: self.random.choice(["no"] * 29 + ["yes"]) for field in sheet.fields}
            self.sheet = self.persist(self.browser.submit, sheet, answers)
            token = sheet.token.replace("-", "")
            self.acknowledged += [(token, int(f[1:]), value) for f, value in answers.items()]
        else:
            self.stop.wait(20)


class Supervisor(Person):
    def step(self):
        page = self.persist(self.browser.request, f"{STUDY}/disputes/").decode()
        for address in set(re.findall(rf'href="({STUDY}/disputes/\d+/)"', page)):
            self.persist(self.browser.request, address, {"value": "no"})


@contextmanager
def working(people):
    for person in people:
        person.start()
    try:
        yield
    finally:
        for person in people:
            person.stop.set()
        for person in people:
            person.join()
    assert not [person.error for person in people if person.error]


def coders_of(sessions, ports, **options):
    return [Coder(n, key, ports, **options) for n, key in sessions.items() if n.startswith("coder")]


def answered(coders):
    return sum(len(coder.acknowledged) for coder in coders)


def check_verdicts(site, coders):
    """Each acknowledged verdict is stored, none twice, and no pair has too many coders."""
    rows = site.query(
        "SELECT a.token, p.question_id, v.value FROM review_verdict v "
        "JOIN review_assignment a ON a.id = v.assignment_id JOIN review_pair p ON p.id = v.pair_id"
    )
    stored = Counter((str(token).replace("-", ""), *rest) for token, *rest in rows)
    assert answered(coders) and all(stored[v] == 1 for c in coders for v in c.acknowledged)
    assert not site.query(
        "SELECT pair_id FROM review_verdict GROUP BY pair_id "
        "HAVING count(*) > 2 OR count(*) > count(DISTINCT coder_id)"
    )
    assert len(rows) == site.value("SELECT count(*) FROM review_seat WHERE value <> ''")
    waiting = site.value("SELECT count(*) FROM review_pair WHERE status = 'open'")
    assert waiting == site.value("SELECT sum(open_count) FROM review_batch")
