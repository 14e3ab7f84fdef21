import os
import shutil
from pathlib import Path

import pytest
from django.test import Client
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from tests.cast import PASSWORD, make_cast

NO_DATA = "the reference data are not beside the checkout"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cast(db):
    return make_cast()


@pytest.fixture
def client_of(db):
    """A signed-in test client for a member."""

    def sign_in(member):
        client = Client()
        client.force_login(member.user, "coding.accounts.signed_in.Backend")
        return client

    return sign_in


@pytest.fixture
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "ciss").is_dir():
        pytest.skip(NO_DATA)
    return folder


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("no Chromium on PATH or in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page_of(browser, live_server):
    """A page in a browser of the member's own, signed in. A script error fails the test."""
    contexts, errors = [], []

    def sign_in(member, **options):
        contexts.append(browser.new_context(base_url=live_server.url, **options))
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        page = contexts[-1].new_page()
        page.goto("/sign-in/")
        page.get_by_label("Username").fill(member.user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()
        page.get_by_role("button", name="Sign out").wait_for()
        page.wait_for_load_state()
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert not errors


def pytest_sessionfinish(session):
    """CI must install all that can be installed, so there any other skip is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if os.environ.get("NO_SKIPS") and any(NO_DATA not in str(s.longrepr) for s in skipped):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
