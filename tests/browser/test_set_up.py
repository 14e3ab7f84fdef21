"""An analyst with no terminal goes from a file to a study that is ready to draw."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from coding.models.studies import Study
from tests.cast import make_cast, run_jobs
from tests.coding.files import held


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/set-up-{name}.png", full_page=True)


@pytest.fixture
def page(transactional_db, page_of):
    page = page_of(make_cast(narratives=5).analyst)
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name of the study").fill("State crashes")
    picture(page, "new")
    page.get_by_role("button", name="Create the study").click()
    return page


def upload(page, link, path):
    page.get_by_role("link", name=link).click()
    page.wait_for_load_state()
    page.get_by_label("File").set_input_files(path)
    picture(page, "choose")
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("heading", name="Check").wait_for()
    page.wait_for_load_state()


def start(page):
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    picture(page, "job")
    run_jobs()


@pytest.mark.parametrize("fault", ["no connection", "no database"])
def test_a_jobs_card_outlasts_a_failed_look_at_its_progress(page, tmp_path, fault):
    (narratives := tmp_path / "export.csv").write_text("id,text\n1,Deer\n")
    upload(page, "Upload narratives", narratives)

    def fail(route):
        route.abort() if fault == "no connection" else route.fulfill(status=503, body="Down")

    page.route("**/jobs/*/", fail, times=1)
    with page.expect_request("**/jobs/*/"):
        page.get_by_role("button", name="Import").click()
    with page.expect_response(lambda response: "/jobs/" in response.url and response.ok):
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()


def test_columns_are_corrected_and_problems_downloaded(page, tmp_path):
    (narratives := tmp_path / "export.csv").write_text(
        "Report;Words;Date\n007;Driver was asleep. Call 512-555-0142.;04.03.2021\n8;Deer;\n"
    )
    upload(page, "Upload narratives", narratives)
    page.get_by_label("id", exact=True).select_option(label="Report")
    expect(page.get_by_role("cell", name="007")).to_be_visible()
    page.get_by_label("text", exact=True).select_option(label="Words")
    expect(page.get_by_text("Call [PHONE]")).to_be_visible()
    start(page)
    expect(page.get_by_text("Imported 2 narratives.")).to_be_visible()

    (scores := tmp_path / "model.csv").write_text("id,p_fatigue\n007,93%\n9,0.1\n")
    upload(page, "Upload probabilities", scores)
    start(page)
    expect(page.get_by_role("alert")).to_contain_text("model.csv, row 3, column id")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the list").click()
    picture(page, "refused")
    assert "“9” is not the id" in download.value.path().read_text("utf-8")
    page.get_by_label("Leave out rows whose id").check()
    start(page)
    expect(page.get_by_role("link", name="Draw a sample")).to_be_visible()
    picture(page, "data")

    (units := tmp_path / "units.csv").write_text("id,Factor\n007,3\n007,40\n8,2\n")
    upload(page, "Upload coded fields", units)
    page.get_by_label("Question of rule 1").select_option("fatigue")
    page.get_by_label("Column of rule 1").select_option(label="Factor")
    page.get_by_label("Values of rule 1").fill("40, 41")
    page.get_by_text("Fields that no column matched").click()
    picture(page, "rules")
    assert Axe().run(page).response["violations"] == []
    start(page)
    expect(page.get_by_text("Yes: fatigue 1.")).to_be_visible()


def test_a_published_crash_table_imports_unchanged(shared, page):
    upload(page, "Upload narratives", shared / "ciss/CRASH_2021.csv")
    picture(page, "preview")
    start(page)
    expect(page.get_by_text("Imported 3,331 narratives.")).to_be_visible()
    found = held(Study.objects.get(slug="state-crashes"))
    assert "V1’s" in found["text"][found["id"].index("22563")]
