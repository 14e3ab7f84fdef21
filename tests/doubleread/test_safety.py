import logging
import re
import uuid

import pytest
from django.db import OperationalError
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from coding import views
from coding.accounts.links import setup_path
from doubleread.logs import Formatter
from tests.cast import make_cast

PUBLIC = {"health", "setup", "sign_in", "sign_out", "set_password"}


def every_url(patterns=None, prefix="/"):
    """Each address in the URL table, for the study `crashes` and the objects numbered 1."""
    values = {"slug": "crashes", "uuid": str(uuid.UUID(int=1))}
    for entry in patterns or get_resolver().url_patterns:
        route = re.sub(r"<(\w+)[^>]*>", lambda m: values.get(m[1], "1"), str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from every_url(entry.url_patterns, prefix + route) if entry.url_patterns else ()
        else:
            yield entry.name, prefix + route


@pytest.mark.parametrize("method", ["get", "post", "put", "patch", "delete"])
def test_every_url_needs_a_sign_in_unless_it_is_listed(cast, client, method):
    urls = list(every_url())
    assert len(urls) > 30 and {name for name, _ in urls} >= PUBLIC
    for name, url in urls:
        response = getattr(client, method)(url)
        turned_away = response.status_code in (401, 403) or response.get("Location", "").startswith(
            "/sign-in/?next="
        )
        assert turned_away == (name not in PUBLIC), url


def test_another_studys_pages_do_not_exist(cast, client_of):
    other = make_cast("other", coders=0)
    cast.study.member_set.filter(user=other.analyst.user).delete()
    other.study.member_set.filter(pk=other.analyst.pk).update(is_supervisor=True)
    client = client_of(other.analyst)
    for url in (url for _, url in every_url() if url.startswith("/studies/crashes/")):
        assert {client.get(url).status_code, client.post(url).status_code} - {405} == {404}, url


def test_no_page_is_stored_or_runs_inline_code(cast, client_of):
    cast.draw()
    for member in (cast.coders[0], cast.supervisor, cast.analyst):
        client = client_of(member)
        for url in ("/", reverse("code", args=["crashes"]), "/studies/crashes/disputes/"):
            response = client.get(url)
            policy = response["Content-Security-Policy"]
            assert response["Cache-Control"] == "no-store"
            assert "default-src 'none'" in policy and "unsafe" not in policy


def test_the_log_shows_where_an_error_was_and_not_what_it_quoted(db, caplog, monkeypatch):
    def fail(token):
        try:
            int("JOHN " + "SMITH")
        except ValueError as error:
            raise KeyError(token) from error

    monkeypatch.setattr("coding.accounts.views.opens_setup", fail)
    caplog.handler.setFormatter(Formatter())
    path = setup_path()
    assert Client(raise_request_exception=False).get(path).status_code == 500
    assert "in fail" in caplog.text and "ValueError" in caplog.text
    assert "JOHN SMITH" not in caplog.text and path.split("/")[2] not in caplog.text
    assert isinstance(logging.getLogger().handlers[0].formatter, Formatter)


def test_a_password_typed_as_a_username_is_not_logged(db, client, caplog):
    for _ in range(6):
        client.post("/sign-in/", {"username": "my secret phrase", "password": "x"})
    assert "secret" not in caplog.text


def test_a_database_fault_is_explained(cast, client_of, monkeypatch):
    def away(user):
        raise OperationalError("connection lost")

    monkeypatch.setattr(views, "may_create_studies", away)
    response = client_of(cast.analyst).get("/")
    assert response.status_code == 503 and b"database is not available" in response.content
