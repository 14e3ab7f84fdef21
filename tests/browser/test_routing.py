import pandas as pd
from playwright.sync_api import expect

from review.models.work import Pair
from tests.cast import run_jobs
from tests.routed import answer, make_routable, open_pairs

expect.set_options(timeout=20_000)


def test_from_routing_to_the_exported_data_set(transactional_db, page_of):
    cast = make_routable(narratives=600)
    analyst = page_of(cast.analyst)
    analyst.goto("/studies/crashes/routes/")
    analyst.get_by_label("Target precision").fill("80")
    analyst.get_by_label("Seed").fill("1")
    analyst.get_by_role("button", name="Preview").click()
    analyst.wait_for_load_state()
    assert analyst.locator("figure img").evaluate("i => i.decode().then(() => i.naturalWidth)")
    analyst.get_by_role("button", name="Start the route").click()
    expect(analyst.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    expect(analyst.get_by_role("heading", level=1)).to_have_text("Route 1 Checking")

    # The two coders differ on the first check, so the route must wait for a ruling.
    for coder, key in zip(cast.coders, "yn", strict=True):
        screen = page_of(coder)
        screen.keyboard.type(key * screen.locator(".question").count() + "\n")
        expect(screen.get_by_role("heading", level=1)).to_have_text("Narrative 2")
        screen.close()
    answer(cast, open_pairs())
    run_jobs()
    analyst.reload()
    expect(analyst.get_by_role("status")).to_contain_text("a ruling")
    disputed = list(Pair.objects.filter(status="disputed"))
    supervisor = page_of(cast.supervisor)
    for pair in disputed:
        supervisor.goto(f"/studies/crashes/disputes/{pair.pk}/")
        with supervisor.expect_response(lambda response: response.request.method == "POST"):
            supervisor.keyboard.type(cast.true_answer(pair)[0] + "\n")

    run_jobs()
    while open_pairs().exists():
        answer(cast, open_pairs())
        run_jobs()
    analyst.reload()
    expect(analyst.get_by_role("heading", level=1)).to_have_text("Route 1 Finished")
    analyst.get_by_role("link", name="Certificate").click()
    expect(analyst.get_by_role("row", name="Alcohol").first).to_contain_text("0 wrong")
    analyst.get_by_role("link", name="Back to the route").click()
    analyst.get_by_role("link", name="Export the data set").click()
    with analyst.expect_download() as download:
        analyst.locator("form:has([value=dataset]) button").click()

    data = pd.read_csv(download.value.path())
    sources = data.filter(like="_source")
    assert set(sources.stack()) == {"model", "coders", "ruling"}
    assert (data.alcohol == cast.truth["alcohol"]).all()
    assert ((data.alcohol == 1) & (data.alcohol_source == "model")).sum() > 100
    read = data.fatigue_source != "model"
    assert (data.fatigue[read] == cast.truth["fatigue"][read]).all()
