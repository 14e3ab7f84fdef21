from datetime import timedelta
from unittest.mock import Mock

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.contrib.sessions.middleware import SessionMiddleware
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.db.models import F
from django.http import HttpResponse
from django.test import Client
from django.urls import resolve, reverse

from coding.accounts.links import invitation_path, one_time_path, setup_path
from coding.accounts.people import add_administrator, reset_password
from coding.accounts.signed_in import SessionStore
from coding.errors import Refusal
from coding.members import add_member
from coding.models.studies import Event
from doubleread import middleware
from tests.cast import PASSWORD, make_cast

NEW = "a new long password"


def sign_in(username, password=PASSWORD):
    client = Client()
    client.answer = client.post("/sign-in/", {"username": username, "password": password})
    return client


def signed_in(client):
    return client.get("/password/").status_code == 200


def use_link(path, password=NEW):
    client = Client()
    form = client.get(path, follow=True).request["PATH_INFO"]
    client.post(form, {"new_password1": password, "new_password2": password})
    return client


@pytest.fixture
def admin(db):
    client = Client()
    client.post(setup_path(), {"username": "admin", "password1": NEW, "password2": NEW})
    return client


def test_the_setup_link_makes_one_administrator_once(db, client):
    path, form = setup_path(), {"username": "first", "password1": NEW, "password2": NEW}
    assert client.post(path[:-3] + "/", form).status_code == 404
    assert client.post(path, {**form, "password1": "short", "password2": "short"}).context["form"]
    assert not User.objects.exists()
    client.post(path, form)
    assert client.get("/administration/").status_code == 200
    assert Client().post(path, {**form, "username": "second"}).status_code == 404
    assert setup_path() is None and User.objects.count() == 1


def test_guessing_locks_one_name_for_a_while_and_not_the_office(cast):
    for name in ("coder1", "Coder1", "CODER1 ", "ｃoder1", "coder1"):
        sign_in(name, "wrong")
    assert sign_in("coder1").answer.status_code == 429
    assert signed_in(sign_in("Coder2"))
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=11))
    assert signed_in(sign_in("coder1"))


def test_a_reset_ends_the_password_sign_ins_lock_and_earlier_links(cast, admin):
    user, before = cast.coders[0].user, sign_in("coder1")
    user.refresh_from_db()
    earlier = one_time_path(user)
    user.api_tokens.create(name="notebook", digest="0", expires=user.date_joined)
    for _ in range(5):
        sign_in("coder1", "wrong")
    link = admin.post(reverse("account", args=[user.pk]), {"action": "reset"}).context["link"]
    assert not any(map(signed_in, (before, sign_in("coder1"), use_link(earlier))))
    assert signed_in(use_link(link)) and signed_in(sign_in("coder1", NEW))
    assert not signed_in(use_link(link, "yet another password"))
    assert not user.api_tokens.exists()
    assert Event.objects.filter(action="reset a password", actor__username="admin").exists()


def test_a_disabled_account_opens_nothing(cast, admin):
    user, before = cast.analyst.user, sign_in("analyst")
    user.refresh_from_db()
    admin.post(reverse("account", args=[user.pk]), {"action": "disable"})
    assert not any(map(signed_in, (before, sign_in("analyst"), use_link(one_time_path(user)))))
    admin.post(reverse("account", args=[user.pk]), {"action": "enable"})
    assert signed_in(sign_in("analyst"))


@pytest.mark.parametrize("action", ["reset", "disable", "demote"])
def test_the_last_administrator_cannot_shut_themselves_out(admin, action):
    address = reverse("account", args=[User.objects.get().pk])
    assert b"your own account" in admin.post(address, {"action": action}, follow=True).content


def test_administration_does_not_exist_for_others(cast, client_of):
    client, user, study = client_of(cast.analyst), [cast.supervisor.user_id], [cast.study.pk]
    for name, args in (
        ("administration", []),
        ("account", user),
        ("join", study),
        ("deletion", study),
    ):
        assert client.post(reverse(name, args=args), {"action": "reset"}).status_code == 404


def test_an_administrator_sees_a_study_only_by_joining_it(cast, admin):
    page = reverse("settings", args=[cast.study.slug])
    assert admin.get(page).status_code == 404
    admin.post(reverse("join", args=[cast.study.pk]))
    assert admin.get(page).status_code == 200
    assert Event.objects.filter(study=cast.study, detail="admin as analyst").exists()


def test_a_coder_cannot_be_an_administrator(cast):
    with pytest.raises(Refusal, match="must stay blind"):
        add_administrator(username="coder1", actor=None)


def test_staff_get_a_link_only_for_an_unused_account_of_their_own_study(cast):
    new = add_member(study=cast.study, username="coder3", role="coder", actor=None)
    assert signed_in(use_link(invitation_path(new)))
    new.user.refresh_from_db()
    reset_password(user=new.user, actor=None)
    assert invitation_path(new) is None
    add_member(study=make_cast("other").study, username="waiting", role="analyst", actor=None)
    shared = add_member(study=cast.study, username="waiting", role="coder", actor=None)
    assert invitation_path(shared) is None


@pytest.mark.parametrize("gain", ["role", "study", "administration"])
def test_an_invitation_ends_once_its_account_would_open_more(cast, gain):
    new = add_member(study=cast.study, username="new", role="supervisor", actor=None)
    kept, operators = invitation_path(new), one_time_path(new.user)
    if gain == "administration":
        add_administrator(username="new", actor=None)
    else:
        study = cast.study if gain == "role" else make_cast("other").study
        add_member(study=study, username="new", role="analyst", actor=None)
    assert not signed_in(use_link(kept))
    assert signed_in(use_link(operators))


def test_work_renews_a_sign_in_and_polling_does_not(cast, monkeypatch):
    cast.draw()
    client = sign_in("coder1")
    code = reverse("code", args=[cast.study.slug])
    first = Session.objects.get().expire_date
    client.get(code)
    assert Session.objects.get().expire_date == first
    later = middleware.time.time() + 120
    monkeypatch.setattr(middleware.time, "time", lambda: later)
    token = cast.coders[0].assignment_set.get().token
    client.get(reverse("still_readable", args=[cast.study.slug, token]))
    client.get(code, headers={"HX-Request": "true"})
    assert Session.objects.get().expire_date == first
    client.get(code)
    assert Session.objects.get().expire_date > first


def test_a_request_succeeds_though_its_sign_in_cannot_be_renewed(cast, monkeypatch):
    client, later = sign_in("analyst"), middleware.time.time() + 120
    monkeypatch.setattr(middleware.time, "time", lambda: later)
    monkeypatch.setattr(Session, "save", Mock(side_effect=OperationalError("database is locked")))
    assert client.get(reverse("change_password")).status_code == 200
    assert Session.save.call_count == 1


def test_a_sign_in_is_saved_once_by_a_request_that_also_changes_it(rf, cast, monkeypatch):
    request, later = rf.get("/"), middleware.time.time() + 120
    request.session, request.user = sign_in("analyst").session, User.objects.get(username="analyst")
    request.resolver_match, request.session["changed"] = resolve("/"), True
    monkeypatch.setattr(middleware.time, "time", lambda: later)
    monkeypatch.setattr(Session, "save", Mock())
    SessionMiddleware(Mock()).process_response(
        request, middleware.IdleExpiry(lambda _: HttpResponse())(request)
    )
    assert (Session.save.call_count, request.session["active"]) == (1, later)


def test_a_session_key_that_we_did_not_give_out_is_not_adopted(db):
    session = SessionStore("chosen-by-the-visitor")
    session["visited"] = True
    session.save()
    assert Session.objects.get().session_key != "chosen-by-the-visitor"


def test_a_deactivated_account_is_signed_out_at_once(cast):
    client = sign_in("analyst")
    assert signed_in(client)
    User.objects.filter(username="analyst").update(is_active=False)
    assert not signed_in(client)


def test_an_idle_sign_in_ends_after_an_hour(cast):
    client = sign_in("analyst")
    Session.objects.update(expire_date=F("expire_date") - timedelta(minutes=61))
    assert client.get("/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert not signed_in(client)
