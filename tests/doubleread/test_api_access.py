import json
import re

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

import doubleread.urls  # noqa: F401
from coding.members import set_member_status
from coding.models.studies import Event
from doubleread.api.endpoint import ENDPOINTS
from tests.api import address, client_for, file, furnish
from tests.cast import CODEBOOK, join

ANALYST, SUPERVISOR, STAFF = {"analyst"}, {"supervisor"}, {"analyst", "supervisor"}
ANYONE = STAFF | {"coder", "outsider", "administrator", "removed"}
CREATORS = {"analyst", "outsider", "administrator"}
EXERCISE = {"text": "A deer.", "answers": {"animal": {"answer": "yes", "explanation": ""}}}

# Each endpoint: who may call it, and a body that is in order.
TABLE = {
    "list_studies": (ANYONE, None),
    "create_study": (CREATORS, {"slug": "new"}),
    "get_study": (STAFF, None),
    "change_settings": (STAFF, {"title": "Renamed"}),
    "set_corpus_size": (ANALYST, {"size": 5000, "years": 2}),
    "list_codebooks": (STAFF, None),
    "save_new_codebook": (STAFF, {"document": CODEBOOK}),
    "list_differences": (STAFF, None),
    "list_members": (STAFF, None),
    "invite_member": (STAFF, {"username": "coder3", "role": "coder"}),
    "change_member": (STAFF, {"status": "paused"}),
    "renew_link": (STAFF, None),
    "get_agreement": (STAFF, None),
    "list_withheld": (SUPERVISOR, None),
    "withhold_narrative": (SUPERVISOR, None),
    "release_narrative": (SUPERVISOR, {"passages": ["crashed"]}),
    "exclude_narrative": (SUPERVISOR, None),
    "search_narratives": (STAFF, None),
    "get_narrative": (STAFF, None),
    "search_rulings": (STAFF, None),
    "search_notes": (STAFF, None),
    "search_activity": (STAFF, None),
    "list_exercises": (STAFF, None),
    "add_exercise": (SUPERVISOR, EXERCISE),
    "change_exercise": (SUPERVISOR, EXERCISE),
    "delete_exercise": (SUPERVISOR, None),
    "read_codebook_file": (CREATORS, lambda: {"file": file("c.json", json.dumps(CODEBOOK))}),
    "get_holdings": (ANALYST, None),
    "upload_file": (ANALYST, lambda: {"kind": "narratives", "file": file("n.csv", "id,text")}),
    "list_uploads": (ANALYST, None),
    "preview_file": (ANALYST, None),
    "import_upload": (ANALYST, {"update": True}),
    "get_problems": (ANALYST, None),
    "discard_upload": (ANALYST, None),
    "list_runs": (ANALYST, None),
    "summarise_run": (ANALYST, None),
    "compare_runs": (ANALYST, None),
    "list_endpoints": (ANALYST, None),
    "list_scorings": (ANALYST, None),
    "start_scoring": (ANALYST, {"name": "new", "scorer": "learned"}),
    "get_scoring": (ANALYST, None),
    "pause_scoring": (ANALYST, None),
    "resume_scoring": (ANALYST, None),
    "discard_scoring": (ANALYST, None),
    "set_privacy_screen": (ANALYST, {"endpoint": "local", "confirmed": True}),
    "remove_privacy_screen": (ANALYST, None),
    "list_samples": (ANALYST, None),
    "plan_sample": (ANALYST, {"hours": 0.2}),
    "draw_sample": (ANALYST, {"hours": 0.2}),
    "get_progress": (STAFF, None),
    "set_batch_priority": (STAFF, {"priority": 1}),
    "list_disputes": (SUPERVISOR, None),
    "rule_on_pair": (SUPERVISOR, {"value": "yes"}),
    "reopen_ruling": (SUPERVISOR, None),
    "list_audits": (ANALYST, None),
    "start_audit": (ANALYST, None),
    "get_audit": (ANALYST, None),
    "get_report": (ANALYST, None),
    "list_routes": (ANALYST, None),
    "preview_route": (ANALYST, {"precision": 0.8}),
    "start_route": (ANALYST, {"precision": 0.8}),
    "get_route": (ANALYST, None),
    "set_route_hours": (ANALYST, {"hours": 2}),
    "stop_route": (ANALYST, None),
    "get_certificate": (ANALYST, None),
    "list_shifts": (ANALYST, None),
    "export_file": (ANALYST, None),
    "get_dictionary": (ANALYST, None),
    "list_jobs": (ANALYST, None),
    "get_job": (ANALYST, None),
    "cancel": (ANALYST, None),
}


@pytest.fixture(autouse=True)
def permitted_endpoint(monkeypatch):
    """No job runs here, so nothing is ever sent to it."""
    monkeypatch.setenv("DOUBLEREAD_ENDPOINT_LOCAL", "scorer=chat url=https://model.invalid")


def call(client, endpoint, parts):
    """Whatever the call changes is undone. Returns the status, the body and the events logged."""
    body, url = TABLE[endpoint.handler.__name__][1], address(endpoint, parts)
    with transaction.atomic():
        before = Event.objects.count()
        if callable(body):
            response = client.post(url, body())
        else:
            sent = json.dumps(body) if body else ""
            response = client.generic(endpoint.method, url, sent, "application/json")
        outcome = response.status_code, response.getvalue().decode(), Event.objects.count() - before
        transaction.set_rollback(True)
    return outcome


def test_the_table_has_every_endpoint():
    assert sorted(endpoint.handler.__name__ for endpoint in ENDPOINTS) == sorted(TABLE)


def test_every_endpoint_admits_exactly_its_roles(db, client_of):
    cast, parts = furnish()
    other, other_parts = furnish("other")
    removed = join(cast.study, "removed", "supervisor")
    set_member_status(member=removed, status="removed", actor=None)
    users = {
        "analyst": cast.analyst.user,
        "supervisor": cast.supervisor.user,
        "coder": cast.coders[0].user,
        "outsider": join(other.study, "outsider", "analyst").user,
        "administrator": User.objects.create_superuser("administrator"),
        "removed": removed.user,
    }
    clients = {role: client_for(user) for role, user in users.items()}
    tokenless = [Client(), client_of(cast.analyst), Client(headers={"Authorization": "Bearer x"})]
    # This study's address with another study's objects, of which both staff are members too.
    crossed = other_parts | {"slug": "crashes"}

    for endpoint in ENDPOINTS:
        name = endpoint.handler.__name__
        for client in tokenless:
            assert call(client, endpoint, parts)[0] == 401, name
        for role, client in clients.items():
            status, body, events = call(client, endpoint, parts)
            if role not in TABLE[name][0]:
                assert (status, body, events) == (404, '{"detail":"Not found."}', 0), (name, role)
                continue
            assert status == endpoint.status, (name, role, body)
            assert "512-555-0142" not in body, name
            if role == "supervisor":
                assert not re.search(r'R0\d{4}|"p"|stratum|weight', body), name
            if role not in STAFF:
                assert '"crashes"' not in body, (name, role)
            if "_id>" in endpoint.path:
                assert call(client, endpoint, crossed)[0] == 404, (name, role)
