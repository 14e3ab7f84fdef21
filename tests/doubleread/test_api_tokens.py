import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from coding.accounts.people import reset_password
from coding.models.tokens import Token
from doubleread.api.endpoint import ENDPOINTS


def status_with(secret):
    return (
        Client().get("/api/v1/studies/", headers={"Authorization": f"Bearer {secret}"}).status_code
    )


@pytest.fixture
def secret(cast, client_of):
    page = client_of(cast.analyst).post(reverse("tokens"), {"name": "<notebook>", "days": 30})
    return re.search(r"dr_[\w-]+", page.text)[0]


def test_a_token_is_shown_once_and_stored_only_as_a_hash(cast, client_of, secret):
    assert status_with(secret) == 200
    page = client_of(cast.analyst).get(reverse("tokens")).text
    assert "&lt;notebook&gt;" in page
    assert secret[3:] not in page + str(list(Token.objects.values()))
    assert Token.objects.get().last_used == timezone.now().date()


def test_only_its_owner_can_revoke_a_token(cast, client_of, secret):
    revoke = reverse("revoke_token", args=[Token.objects.get().pk])
    assert client_of(cast.supervisor).post(revoke).status_code == 404
    assert status_with(secret) == 200
    client_of(cast.analyst).post(revoke)
    assert status_with(secret) == 401


def test_an_expired_token_opens_nothing(secret):
    Token.objects.update(expires=timezone.now())
    assert status_with(secret) == 401


def test_a_disabled_accounts_token_opens_nothing(secret):
    User.objects.update(is_active=False)
    assert status_with(secret) == 401


def test_a_password_reset_ends_the_tokens(cast, secret):
    reset_password(user=cast.analyst.user, actor=None)
    assert status_with(secret) == 401


def test_a_coder_gets_no_token(cast, client_of):
    response = client_of(cast.coders[0]).post(reverse("tokens"), {"name": "x", "days": 30})
    assert (response.status_code, Token.objects.count()) == (404, 0)


def test_the_documentation_lists_every_endpoint_and_loads_nothing_from_elsewhere(cast, client_of):
    client = client_of(cast.supervisor)
    page = client.get(reverse("api_docs")).text
    assert all(f'id="{endpoint.handler.__name__}"' in page for endpoint in ENDPOINTS)
    assert all(url[0] in "/#" for url in re.findall(r'(?:src|href)="([^"]+)"', page))
    assert client.get(reverse("api_schema")).json()["info"]["title"] == "Doubleread API"
