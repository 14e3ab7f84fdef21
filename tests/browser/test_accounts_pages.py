from axe_playwright_python.sync_playwright import Axe

from coding.accounts.links import setup_path
from coding.models.studies import Study
from tests.cast import PASSWORD


def test_an_administrator_sets_up_resets_a_password_and_deletes_a_study(cast, browser, live_server):
    def check():
        result = Axe().run(page)
        assert not result.violations_count, result.generate_report()

    def choose_password():
        page.locator("input[type=password]").first.fill(PASSWORD)
        page.locator("input[type=password]").last.fill(PASSWORD)
        page.get_by_role("button", name="Save and sign in").click()

    with browser.new_context(base_url=live_server.url) as context:
        page = context.new_page()
        page.goto(setup_path())
        check()
        page.get_by_label("Username").fill("admin")
        choose_password()
        page.get_by_role("link", name="Administration").click()
        page.get_by_role("button", name="Reset password of analyst").click()
        link = page.get_by_label("Give this link to analyst").input_value()
        check()
        page.get_by_role("link", name="Back to administration").click()
        page.get_by_role("heading", name="Accounts").wait_for()
        check()
        page.get_by_role("link", name="Delete County crashes").click()
        page.get_by_label("Type the study’s name").fill("crashes")
        check()
        page.get_by_role("button", name="Delete for good").click()
        page.get_by_text("crashes is deleted.").wait_for()
        assert not Study.objects.exists()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Username").wait_for()
        check()
        page.goto(link[link.index("/welcome/") :])
        check()
        choose_password()
        page.get_by_text("No studies yet").wait_for()
