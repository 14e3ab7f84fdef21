import copy
import html
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from audit.pages.views import TABS
from audit.snapshots import take_snapshot
from coding.codebooks import save_codebook
from coding.models.corpus import Run
from tests.cast import CODEBOOK, make_cast, put_columns, run_jobs
from tests.routed import answer, open_pairs

HOME = "/studies/crashes/audit/"
ODD_NAME = "<b>$x^$ 模型"


@pytest.fixture
def snapshot(cast):
    cast.draw(hours=2)
    answer(cast, open_pairs())
    put_columns(cast.study, {"alcohol": cast.p["animal"]}, Run(study=cast.study, name=ODD_NAME))
    return take_snapshot(study=cast.study, actor=None)


def test_a_first_visit_leads_to_a_sample_then_to_an_audit_then_to_a_fresh_one(cast, client_of):
    client = client_of(cast.analyst)
    assert "Draw a sample" in client.get(HOME).text
    cast.draw()
    assert "Run the audit" in client.get(HOME).text
    job = client.post(f"{HOME}all/", {"target": "85"}).url
    assert "<progress" in client.get(HOME).text
    run_jobs()
    page = client.get(job, follow=True).text
    assert "<b>Interim.</b>" in page
    assert "at least 85% of them" in page
    assert all(
        client.get(tab).status_code == 200 for tab in re.findall(f'href="({HOME}\\d+/\\w+/)"', page)
    )
    assert "Since this audit" not in page
    cast.code(cast.coders[0], limit=2), cast.code(cast.coders[1], limit=2)
    assert "Labels have changed." in client.get(HOME).text
    client.post(f"{HOME}all/", {"target": "85"})
    run_jobs()
    assert "Since this audit" not in client.get(HOME).text
    assert "This is an earlier audit" in client.get(job, follow=True).text
    assert client.get(f"{HOME}all/").text.count("Interim</span>") == 2


@pytest.mark.parametrize("question", ["", "?question=alcohol"])
def test_every_section_shows_and_every_chart_is_a_themed_image_with_a_table(
    cast, client_of, snapshot, question
):
    client, charts = client_of(cast.analyst), set()
    for name in TABS:
        page = client.get(f"{HOME}{snapshot.pk}/{name}/{question}").text
        assert "<h2>" in page
        assert not re.search(r"\b(None|nan)\b|<b>\$", page)
        for address, after in re.findall(r'<figure>\s*<img src="(.*?)"(.*?)<table', page, re.S):
            image = client.get(html.unescape(address))
            words = "".join(ElementTree.fromstring(image.content).itertext())
            assert "prefers-color-scheme:dark" in words
            assert ("runs.svg" in address) == (ODD_NAME in words)
            assert "<h2" not in after
            charts.add(re.search(r"(\w+)\.svg", address)[1])
    assert charts >= {"forest", "reliability", "landscape", "precision", "risk", "runs", "added"}


def test_a_stored_audit_reads_nothing_that_grows_with_the_corpus(cast, client_of, snapshot):
    client = client_of(cast.analyst)
    with CaptureQueriesContext(connection) as queries:
        assert "In plain words" in client.get(HOME).text
    assert len(queries) <= 12
    assert not re.search("coding_(block|column|narrative)|review_pair", str(list(queries)))


def test_a_rewording_is_announced_even_on_an_audit_from_before_it(cast, client_of, snapshot):
    document = copy.deepcopy(CODEBOOK)
    document["questions"]["phone"]["instructions"] = "A phone was in use."
    save_codebook(study=cast.study, document=document, actor=None)
    for address in (HOME, f"{HOME}{snapshot.pk}/report.html"):
        assert "Reworded since the draw:</b> phone." in client_of(cast.analyst).get(address).text


def test_the_report_stands_alone_and_describes_the_actual_design(cast, client_of, snapshot):
    response = client_of(cast.analyst).get(f"{HOME}{snapshot.pk}/report.html")
    report = response.text
    assert response["Content-Disposition"].startswith("attachment")
    assert {a[:5] for a in re.findall(r'(?:src|href)="([^#].*?)"', report)} == {"data:"}
    assert f"{snapshot.sample.draw_set.count()} pairs in" in report
    assert all(fact in report for fact in ("model-1", "300 narratives", "with seed 1"))
    assert not re.search(r"R00\d{3}\b|Unit 1|<script|<b>\$", report)


def test_only_the_studys_analysts_find_its_audit(cast, client_of, snapshot):
    other = make_cast("other", narratives=10)
    ends = ("summary/", "forest.svg", "report.html", "results.json")
    for end in ends:
        for member in (cast.coders[0], cast.supervisor):
            assert client_of(member).get(f"{HOME}{snapshot.pk}/{end}").status_code == 404
        elsewhere = f"{reverse('audit', args=['other'])}{snapshot.pk}/{end}"
        assert client_of(other.analyst).get(elsewhere).status_code == 404
    for end in ("nothing/", "nothing.svg", "summary/?question=nothing"):
        assert client_of(cast.analyst).get(f"{HOME}{snapshot.pk}/{end}").status_code == 404


def test_serving_an_audit_loads_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_HOME", str(tmp_path))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "doubleread.settings")
    code = "import django, sys; django.setup(); import audit.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "audit.pages.views" in loaded
    assert not {"matplotlib", "sklearn", "pandas", "audit.stats.analysis"} & set(loaded)
