"""From a codebook and two files to an exported reference, in the browser alone."""

import json

import numpy as np
import pandas as pd
import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from coding.models.studies import Member
from tests.cast import CODEBOOK, PASSWORD, join, run_jobs

expect.set_options(timeout=20_000)
NAMES = ["alcohol", "fatigue"]


@pytest.fixture
def files(tmp_path):
    """24 narratives that say their own truth, and a model that is right about most."""
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.random((24, 2)) < 0.5, [f"{n:06}" for n in range(24)], NAMES)
    wrong = rng.random(truth.shape) < 0.2
    text = truth.apply(lambda row: f"V1’s report: {', '.join(row.index[row])}.", axis=1)
    text.rename("Narrative").to_csv(
        tmp_path / "export.csv", index_label="Crash ID", encoding="cp1252"
    )
    ((truth ^ wrong) * 0.96 + 0.01).rename_axis("id").reset_index().to_parquet(
        tmp_path / "model.parquet"
    )
    codebook = {"questions": {name: CODEBOOK["questions"][name] for name in NAMES}}
    (tmp_path / "codebook.json").write_text(json.dumps(codebook))
    return truth, wrong


def press(page, name):
    page.get_by_role("button", name=name).or_(
        page.get_by_role("link", name=name, exact=True)
    ).click()


def code_everything(page, first_answer=None):
    """Answer from what is on the screen, by keyboard. Returns the first narrative."""
    texts = []
    for number in range(1, 25):
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Narrative {number}")
        texts.append(page.locator(".narrative").inner_text())
        keys = "".join("y" if name in texts[-1] else "n" for name in NAMES)
        page.keyboard.type((first_answer if first_answer and number == 1 else keys) + "\n")
    expect(page.get_by_text("Nothing left for you to code")).to_be_visible()
    return texts[0]


def test_two_coders_a_supervisor_and_an_analyst(transactional_db, page_of, files, tmp_path):
    truth, wrong = files
    analyst = page_of(Member(user=User.objects.create_superuser("analyst", password=PASSWORD)))
    press(analyst, "New study")
    analyst.get_by_label("Name of the study").fill("County")
    analyst.locator("[name=source]").last.check()
    analyst.get_by_label("Codebook file").set_input_files(tmp_path / "codebook.json")
    press(analyst, "Create the study")
    for kind, file in [("narratives", "export.csv"), ("probabilities", "model.parquet")]:
        press(analyst, f"Upload {kind}")
        analyst.locator("[type=file]").set_input_files(tmp_path / file)
        press(analyst, "Upload and preview")
        press(analyst, f"Import {kind}")
        expect(analyst.get_by_text("Waiting for a worker")).to_be_visible()
        run_jobs()
        expect(analyst.get_by_text("Imported")).to_contain_text("24 narratives")
    press(analyst, "Draw a sample")
    analyst.get_by_label("Coder-hours").fill("1")
    press(analyst, "Preview")
    press(analyst, "Draw the sample")
    expect(analyst.get_by_text("48 pairs are in the coders’ queue")).to_be_visible()

    study = Member.objects.get().study
    code_everything(page_of(join(study, "coder1", "coder")))
    disputed = code_everything(page_of(join(study, "coder2", "coder")), first_answer="uu")
    supervisor = page_of(join(study, "supervisor", "supervisor"))
    press(supervisor, "County")
    supervisor.get_by_label("Study").get_by_role("link", name="Disputes").click()
    press(supervisor, "Start ruling")
    for name in NAMES:
        expect(supervisor.get_by_role("heading", level=1)).to_have_text(name.capitalize())
        expect(supervisor.locator(".question")).to_be_focused()
        supervisor.keyboard.type(("y" if name in disputed else "n") + "cThe text is plain.\n")
    expect(supervisor.get_by_role("heading", name="No disputes")).to_be_visible()

    analyst.get_by_label("Study").get_by_role("link", name="Audit").click()
    press(analyst, "Run the audit")
    expect(analyst.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    # Every pair was read, so the estimate is the true value.
    precision = (truth & ~wrong).to_numpy().sum() / (truth ^ wrong).to_numpy().sum()
    expect(analyst.locator(".stats > div", has_text="Precision").first).to_contain_text(
        f"{precision:.3f}"
    )
    analyst.get_by_label("Study").get_by_role("link", name="Export").click()
    with analyst.expect_download() as download:
        analyst.locator("form:has([value=reference]) button").first.click()
    reference = pd.read_csv(download.value.path(), dtype={"id": str})
    assert reference.pivot(index="id", columns="question", values="label").eq(truth).all(axis=None)
    assert reference.status.value_counts().to_dict() == {"agreed": 46, "ruled": 2}
