from importlib import import_module, reload

import pytest
import requests
from django.contrib.auth.models import User
from django.urls import clear_url_caches
from oidc_provider_mock import User as Identity
from oidc_provider_mock import run_server_in_thread

from coding.accounts import sso
from coding.members import add_member

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def issuer():
    unverified = Identity(
        sub="new", claims={"email": "coder3@example.org", "email_verified": False}
    )
    with run_server_in_thread(user_claims=[unverified]) as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def sign_on(cast, client, issuer, settings):
    def load_urls():
        for module in ("coding.accounts.urls", "doubleread.urls"):
            reload(import_module(module))
        clear_url_caches()

    def as_person(subject):
        at_provider = client.get("/sso/?next=/password/")["Location"]
        back = requests.post(at_provider, {"sub": subject}, allow_redirects=False, timeout=60)
        return client.get(back.headers["Location"], follow=True)

    add_member(study=cast.study, username="coder3@example.org", role="coder", actor=None)
    settings.OIDC_ISSUER, settings.OIDC_RP_SIGN_ALGO = issuer, "RS256"
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = "doubleread", "secret"
    settings.OIDC_CREATE_USER, settings.OIDC_USE_PKCE = False, True
    settings.AUTHENTICATION_BACKENDS = [
        *settings.AUTHENTICATION_BACKENDS,
        f"{sso.__name__}.Backend",
    ]
    load_urls()
    yield as_person
    settings.OIDC_ISSUER = ""
    load_urls()


def test_a_member_signs_on_until_their_account_is_disabled(sign_on, client):
    assert b"Use single sign-on" in client.get("/sign-in/").content
    page = sign_on("Coder3@example.org")
    assert page.request["PATH_INFO"] == "/password/"
    assert page.context["request"].user.username == "coder3@example.org"
    User.objects.update(is_active=False)
    assert client.get("/password/").status_code == 302


@pytest.mark.parametrize("subject", ["stranger@example.org", "new"])
def test_a_stranger_or_an_unverified_address_gets_no_account(sign_on, subject):
    users = User.objects.count()
    assert b"You were not signed in" in sign_on(subject).content
    assert User.objects.count() == users


@pytest.mark.parametrize("wrong", [{"aud": "another client"}, {"iss": "another issuer"}])
def test_a_token_that_is_not_ours_is_refused(sign_on, monkeypatch, wrong):
    real = sso._CodeFlow.get_payload_data
    monkeypatch.setattr(sso._CodeFlow, "get_payload_data", lambda *args: real(*args) | wrong)
    assert b"did not work" in sign_on("coder3@example.org").content


def test_a_provider_that_fails_gives_a_message(sign_on, client, settings):
    settings.OIDC_ISSUER += "/nowhere"
    assert b"did not work" in client.get("/sso/", follow=True).content
