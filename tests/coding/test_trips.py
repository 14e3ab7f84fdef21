from contextlib import suppress
from datetime import UTC, datetime

import pytest
from django.db import IntegrityError, connection, transaction

from coding import prepared
from coding.bulk import increase, insert_rows, read_later, read_rows, update_rows
from coding.models.corpus import Narrative
from coding.models.studies import Study
from coding.trips import few_trips


@pytest.fixture
def study(db):
    return Study.objects.create(slug="crashes", title="Crashes")


def add_narratives(study, positions):
    rows = [(at, str(at), "text") for at in positions]
    insert_rows(Narrative, ("position", "key", "original"), rows, study_id=study.pk)


def test_each_read_sees_the_writes_before_it_and_none_after(study, django_assert_num_queries):
    one_trip = connection.vendor == "postgresql"
    with django_assert_num_queries(1 if one_trip else 4), few_trips():
        increase(Study, study.pk, "label_changes", 2)
        early = read_later(Study, "id = %s", study.pk)
        increase(Study, study.pk, "label_changes", -1)
        late = read_later(Study, "id = %s", study.pk)
    assert [early()[0].label_changes, late()[0].label_changes] == [2, 1]


def test_the_orm_and_bulk_inserts_keep_their_place_in_the_order(study):
    with few_trips():
        update_rows(Study, [study.pk], title="Renamed")
        assert Study.objects.filter(title="Renamed").update(title="Again") == 1
        add_narratives(study, [0])
        add_narratives(study, range(1, 100))
    assert Study.objects.get().title == "Again"
    assert list(Narrative.objects.order_by("pk").values_list("position", flat=True)) == [
        *range(100)
    ]


def test_an_undone_savepoint_takes_only_its_own_writes(study):
    with few_trips():
        add_narratives(study, [0])
        with suppress(KeyError), transaction.atomic():
            add_narratives(study, [1])
            raise KeyError
        add_narratives(study, [2])
    assert set(Narrative.objects.values_list("position", flat=True)) == {0, 2}


def test_a_write_that_nothing_waits_for_still_fails_its_transaction(study):
    with pytest.raises(IntegrityError), transaction.atomic(), few_trips():
        add_narratives(study, [0])
        add_narratives(study, [0])
    assert not Narrative.objects.exists()
    add_narratives(study, [0])
    assert len(read_rows(Narrative, "study_id", [study.pk])) == 1


def test_a_transaction_that_begins_with_a_plain_statement_is_undone_whole(transactional_db):
    study = Study.objects.create(slug="crashes", title="Crashes")
    for title in ("Prepared now", "Prepared before"):
        with suppress(KeyError), transaction.atomic():
            update_rows(Study, [study.pk], title=title)
            assert read_rows(Study, "id", [study.pk])[0].title == title
            raise KeyError
        assert Study.objects.get().title == "Crashes"


def test_values_of_every_kind_come_back_as_the_orm_gives_them(study):
    given = {
        "created": datetime(2027, 1, 2, 3, 4, 5, 678, UTC),
        "corpus_size": 2**40,
        "corpus_years": None,
        "threshold": -1e-300,
        "ask_every_question": True,
        "redaction_patterns": ["\\d'", {"é": None}],
    }
    update_rows(Study, [study.pk], **given)
    for found in (Study.objects.get(), *read_rows(Study, "id", [study.pk])):
        assert {name: getattr(found, name) for name in given} == given


@pytest.mark.parametrize("text", ["'); DELETE FROM coding_study; --", "100%s %", "$1 \\' \\", "🚗"])
def test_text_stays_text(study, text):
    with few_trips():
        update_rows(Study, [study.pk], title=text)
        assert [found.title for found in read_later(Study, "title = %s", text)()] == [text]


def test_a_connection_keeps_a_bounded_number_of_statements(study, monkeypatch):
    monkeypatch.setattr(prepared, "MOST_PREPARED", 3)
    for count in (*range(1, 10), 1):
        assert read_rows(Study, "id", range(study.pk, study.pk + count)) == [study]
    if connection.vendor == "postgresql":
        (kept,) = connection.connection.execute("SELECT count(*) FROM pg_prepared_statements")
        assert kept[0] <= 4
