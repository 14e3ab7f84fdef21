import io
import tempfile
from datetime import timedelta

import openpyxl
import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from coding.codebooks import current_questions
from coding.imports import uploads
from coding.jobs import cancel_job
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.models.uploads import Chunk, Upload
from tests.cast import make_cast, run_jobs
from tests.coding.files import FORMS, held


@pytest.fixture
def client(cast, client_of):
    return client_of(cast.analyst)


def send(client, data, kind="narratives"):
    file = ContentFile(data.encode() if isinstance(data, str) else data, "f.csv")
    return client.post(f"/studies/crashes/data/add/{kind}/", {"file": file}).url


def submit(client, url, button="start", **changes):
    form = client.get(url).context["form"]
    shown = {field.name: field.value() for field in form if field.value()}
    response = client.post(url, {**shown, **changes, button: ""})
    run_jobs()
    return client.get(response.url, follow=True).text


def test_a_study_starts_from_any_codebook(client):
    example = b"".join(client.get("/new-study/example/").streaming_content)
    client.post("/new-study/", {"title": "Crashes", "source": "crash"})
    client.post(
        "/new-study/", {"title": "Crashes", "source": "file", "file": ContentFile(example, "c.csv")}
    )
    assert len(current_questions(Study.objects.get(slug="crashes-2"))) == 28
    assert [q.gate for q in current_questions(Study.objects.get(slug="crashes-3"))] == [
        "",
        "animal",
        "",
    ]
    assert "Upload narratives" in client.get("/studies/crashes-3/data/").text
    bad = {"title": "X", "source": "file", "file": ContentFile(b'{"a": }', "c.json")}
    assert "c.json, line 1" in client.post("/new-study/", bad).text
    assert Study.objects.count() == 3


def test_a_large_upload_is_in_no_file_that_a_crash_would_leave(
    cast, client, settings, monkeypatch, tmp_path
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen, check = [], uploads.limits.check_size

    def look(*given):
        seen.append(list(tmp_path.iterdir()))
        check(*given)

    monkeypatch.setattr(uploads.limits, "check_size", look)
    rows = "".join(f"n{n},Text {n}\n" for n in range(40_000))
    assert "Imported 40,000 narratives." in submit(client, send(client, f"id,text\n{rows}"))
    assert seen and not any(seen)
    assert held(cast.study)["text"][-1] == "Text 39999"


@pytest.mark.parametrize("form", ["csv", "excel", "parquet", "gzipped json lines"])
def test_an_upload_is_read_from_its_chunks_and_then_deleted(cast, client, monkeypatch, form):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 100)
    rows = [["id", "text"], *([f"n{n}", f"Text {n}"] for n in range(40))]
    assert "Imported 40 narratives." in submit(client, send(client, FORMS[form](rows)))
    assert held(cast.study)["text"][300:] == [row[1] for row in rows[1:]]
    assert not Upload.objects.exists() and not Chunk.objects.exists()


@pytest.mark.parametrize("header", ["id,text\n", "text,id\n", ""])
def test_a_preview_shows_only_redacted_text(client, header):
    page = client.get(send(client, header + "a1,Call the driver on 512-555-0142 today\n" * 2)).text
    assert "[PHONE]" in page
    assert "555-0142" not in page


def test_a_refused_upload_can_be_corrected(cast, client):
    url = send(client, "id,narrative,summary,year\nn1,long,short,x\nn2,b,c,y\n")
    assert "Could be narrative or summary" in client.get(url).text
    assert "more than one column" in submit(client, url)
    assert "row 3, column year" in submit(client, url, **{"column-text": "2"})
    listed = b"".join(client.get(f"{url}problems/").streaming_content)
    assert listed.count(b"is not a year") == 2
    assert "Imported 2 narratives" in submit(client, url, **{"column-year": ""})
    assert held(cast.study)["text"][300:] == ["short", "c"]


def test_a_sheet_is_chosen_on_the_page(cast, client):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for year in ("2020", "2021"):
        sheet = book.create_sheet(year)
        sheet.append(["id", "text"])
        sheet.append([year, "a"])
    book.save(out)
    url = send(client, out.getvalue())
    assert "more than one sheet" in client.get(url).text
    submit(client, url, "refresh", sheet="2021")
    submit(client, url)
    assert held(cast.study)["id"][300:] == ["2021"]


def test_rules_are_given_on_the_page(cast, client):
    url = send(client, 'id,factor\nR00000,"Drank, a lot"\nR00001,None\n', "coded")
    rule = {"question-0": "phone", "source-0": "1", "values-0": '4, "drank, a lot"'}
    submit(client, url, "refresh", **rule)
    assert "Yes: phone 1." in submit(client, url)
    assert held(cast.study)["coded_phone"][:3] == [True, False, None]


def test_starting_twice_makes_one_job_and_a_cancel_keeps_the_file(cast, client):
    url = send(client, "id,text\nn1,a\n")
    for _ in range(2):
        following = client.post(url, {"column-id": "0", "column-text": "1", "start": ""}).url
    cancel_job(job=Job.objects.get())
    run_jobs()
    assert client.get(following).url == url
    assert len(held(cast.study)["id"]) == 300
    client.post(f"{url}discard/")
    assert not Chunk.objects.exists()


def test_a_job_that_is_run_again_after_its_import_still_succeeds(client):
    submit(client, send(client, "id,text\nn1,a\n"))
    Job.objects.update(state="queued", message="")
    run_jobs()
    assert Job.objects.values_list("state", "message").get() == ("done", "Imported 1 narrative.")


def test_a_forgotten_upload_expires(client):
    send(client, "id,text\nn1,a\n")
    uploads.expire_uploads()
    assert Chunk.objects.exists()
    Upload.objects.update(created=timezone.now() - timedelta(hours=25))
    uploads.expire_uploads()
    assert not Chunk.objects.exists()


def test_only_the_study_s_analysts_reach_an_upload(cast, client, client_of):
    url = send(client, "id,text\nn1,a\n")
    for member in (cast.coders[0], cast.supervisor):
        for page in (url, f"{url}discard/", "/new-study/", "/administration/erase/"):
            assert client_of(member).post(page).status_code == 404
    make_cast("other", narratives=5)
    assert client.post(f"{url}discard/".replace("crashes", "other")).status_code == 404
    assert client.get(url.replace("crashes", "other")).url == "/studies/other/data/"


def test_an_administrator_erases_on_the_page(cast, client):
    form = {"study": "crashes", "key": "R00003", "sure": "on"}
    assert client.post("/administration/erase/", form).status_code == 404
    cast.analyst.user.is_superuser = True
    cast.analyst.user.save()
    assert "has no narrative" in client.post("/administration/erase/", {**form, "key": "3"}).text
    assert "Erased narrative" in client.post("/administration/erase/", form, follow=True).text
    assert held(cast.study)["text"][3] == ""
