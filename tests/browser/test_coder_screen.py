import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from coding.models.studies import Member
from review.models.work import Assignment, Seat, Verdict
from tests.cast import PASSWORD, make_cast, put_columns

expect.set_options(timeout=20_000)


@pytest.fixture
def cast(transactional_db):
    cast = make_cast(ask_every_question=True)
    cast.draw()
    return cast


@pytest.fixture
def page(cast, page_of):
    return page_of(cast.coders[0])


def heading(page):
    return expect(page.get_by_role("heading", level=1))


def state(page):
    return expect(page.locator("#save-state"))


def verdicts():
    return list(
        Verdict.objects.order_by("pair__question__position", "pk").values_list("value", flat=True)
    )


def test_a_coder_answers_notes_and_corrects_by_keyboard_with_no_page_load(page):
    page.evaluate("window.loadedOnce = true")
    page.keyboard.type("1n\n")
    expect(page.locator(".question.missing")).to_have_count(2)
    page.keyboard.type("U2cHard to read: 1 or 2?\n")
    heading(page).to_have_text("Narrative 2")
    state(page).to_contain_text("All work is saved")
    expect(page.locator(".question").first).to_be_focused()
    assert verdicts() == ["yes", "no", "unclear", "no"]
    assert Assignment.objects.get(number=1).note == "Hard to read: 1 or 2?"
    assert Member.objects.get(user__username="coder1").seconds_spent > 0

    page.keyboard.type("b")
    heading(page).to_have_text("Correcting narrative 1")
    page.keyboard.type("jj1\n")
    heading(page).to_have_text("Narrative 2")
    assert verdicts() == ["yes", "no", "unclear", "yes", "no"]
    assert page.evaluate("window.loadedOnce")


def test_a_reload_keeps_the_narrative_and_its_answers(page):
    page.keyboard.type("12")
    state(page).to_contain_text("Not submitted yet")
    page.reload()
    page.keyboard.type("33\n")
    heading(page).to_have_text("Narrative 2")
    assert verdicts() == ["yes", "no", "unclear", "unclear"]


def test_answers_given_offline_are_sent_when_the_connection_returns(page):
    page.context.set_offline(True)
    page.keyboard.type("1212\n")
    state(page).to_contain_text("Not saved yet")
    assert verdicts() == []
    page.context.set_offline(False)
    heading(page).to_have_text("Narrative 2")
    assert verdicts() == ["yes", "no", "yes", "no"]


def test_going_back_without_a_connection_keeps_the_narrative_and_says_so(page):
    page.keyboard.type("1212\n")
    heading(page).to_have_text("Narrative 2")
    page.context.set_offline(True)
    page.keyboard.type("b")
    state(page).to_contain_text("No connection")
    heading(page).to_have_text("Narrative 2")


def test_a_proxys_page_is_never_put_in_the_place_of_the_sheet(page):
    page.keyboard.type("1212\n")
    heading(page).to_have_text("Narrative 2")
    back = page.get_by_role("link", name="Back").get_attribute("href")
    page.route(f"**{back}", lambda route: route.fulfill(body="<h1>Guest network</h1>"), times=1)
    page.keyboard.type("b")
    heading(page).to_have_text("Correcting narrative 1")


def test_a_skip_does_not_displace_answers_that_are_waiting(page):
    page.context.set_offline(True)
    page.keyboard.type("1212\ns")
    page.context.set_offline(False)
    heading(page).to_have_text("Narrative 2")
    assert verdicts() == ["yes", "no", "yes", "no"]


def test_answers_do_not_displace_a_flag_that_is_waiting(cast, page):
    page.context.set_offline(True)
    page.keyboard.type("1212p\n")
    state(page).to_contain_text("Not saved yet")
    page.get_by_role("button", name="Submit").click()
    page.context.set_offline(False)
    expect(page.get_by_text("withheld from everyone")).to_be_visible()
    assert cast.study.narrative_set.filter(status="withheld").count() == 1


def test_another_tab_leaves_waiting_answers_whole_and_may_send_them(page):
    other = page.context.new_page()
    other.goto(page.url)
    for tab in (page, other):
        tab.route("**/code/*/", lambda route: route.abort())
    page.keyboard.type("1212\n")
    state(other).to_contain_text("Not saved yet")
    other.keyboard.type("3")
    other.unroute("**/code/*/")
    heading(page).to_have_text("Narrative 2")
    state(page).to_contain_text("All work is saved")
    assert verdicts() == ["yes", "no", "yes", "no"]


def test_a_lost_acknowledgement_saves_nothing_twice(page):
    losing = True

    def answer(route):
        reply = route.fetch()
        route.abort() if losing else route.fulfill(response=reply)

    # Every reply is lost until the warning is seen, since a retry can follow at once and clear it.
    page.route("**/code/*/", answer)
    page.keyboard.type("1111\n")
    state(page).to_contain_text("Not saved yet")
    assert verdicts() == ["yes"] * 4
    losing = False
    heading(page).to_have_text("Narrative 2")
    assert verdicts() == ["yes"] * 4


def test_answers_survive_an_expired_sign_in(page):
    Session.objects.all().delete()
    page.keyboard.type("2211\n")
    state(page).to_contain_text("signed out")
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill("coder1")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    heading(page).to_have_text("Narrative 2")
    assert verdicts() == ["no", "no", "yes", "yes"]


def test_a_second_tab_loses_no_answer_and_saves_none_twice(page):
    tabs = [page, page.context.new_page(), page.context.new_page()]
    for tab in tabs[1:]:
        tab.goto(page.url)
    for tab, keys in zip(tabs, ["1111\n", "1111\n", "1112\n"], strict=True):
        tab.bring_to_front()
        tab.keyboard.type(keys)
        heading(tab).to_have_text("Narrative 2")
    expect(tabs[2].get_by_text("saved as a correction")).to_be_visible()
    assert verdicts() == ["yes", "yes", "yes", "yes", "no"]
    assert Seat.objects.exclude(value="").count() == 4


def test_a_flag_takes_the_narrative_off_a_colleagues_screen(cast, page, page_of):
    colleague = page_of(cast.coders[1])
    page.keyboard.type("p\n")
    expect(page.get_by_text("withheld from everyone")).to_be_visible()
    expect(page.locator(".question").first).to_be_focused()
    state(colleague).to_contain_text("withdrawn")
    page.keyboard.type("s")
    expect(page.get_by_text("Skipped.")).to_be_visible()


def test_the_keys_are_listed_and_can_be_turned_off(page):
    page.keyboard.type("?")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.type("1")
    expect(page.locator(".question :checked")).to_have_count(0)


def test_a_yes_on_a_gate_opens_its_detail_and_markup_stays_text(transactional_db, page_of):
    cast = make_cast(ask_every_question=True, gates_open_details=True)
    put_columns(cast.study, {"text": ["<b>bold</b> & {{ braces }}"] * 300})
    cast.draw()
    page = page_of(cast.coders[0])
    expect(page.get_by_label("Narrative", exact=True)).to_have_text("<b>bold</b> & {{ braces }}")
    expect(page.get_by_text("Which animal?")).to_be_hidden()
    page.keyboard.type("21222\n")
    heading(page).to_have_text("Narrative 2")
    assert Verdict.objects.get(pair__question__name="animal_type").value == "dog"
