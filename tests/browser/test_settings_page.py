from coding.models.studies import Study
from coding.studies import change_settings


def test_a_page_left_open_saves_only_what_was_edited_on_it(cast, page_of):
    def save():
        page.get_by_role("button", name="Save settings").click()

    before = {"redaction_patterns": ["one", "two"], "gates_open_details": True}
    change_settings(study=cast.study, actor=None, **before)
    page = page_of(cast.supervisor)
    page.goto("/studies/crashes/settings/")
    meanwhile = {"redaction_patterns": ["three"], "threshold": 0.7, "ask_every_question": True}
    change_settings(study=cast.study, actor=None, **meanwhile)

    page.get_by_label("yes opens detail questions").uncheck()
    page.get_by_label("Coders per pair").fill("9")
    save()
    page.get_by_text("between 2 and 3").wait_for()
    page.get_by_label("Coders per pair").fill("3")
    save()
    page.get_by_text("Settings saved.").wait_for()
    expected = meanwhile | {"gates_open_details": False, "coders_per_pair": 3}
    assert Study.objects.values(*expected).get() == expected

    page.get_by_label("Redaction patterns").clear()
    with page.expect_navigation():
        save()
    assert Study.objects.get().redaction_patterns == []
