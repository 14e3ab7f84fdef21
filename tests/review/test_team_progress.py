from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from coding.members import set_member_status
from coding.models.corpus import Narrative
from coding.narratives import change_narratives
from coding.studies import create_study
from review.assignments import next_assignment, skip
from review.models.work import Assignment, Pair
from review.team.progress import study_progress
from tests.cast import CODEBOOK, join, make_cast

PAGE = "/studies/crashes/"


def causes(cast):
    return [stall.cause for stall in study_progress(cast.study).stalls]


def pause(member):
    set_member_status(member=member, status="paused", actor=None)


def test_an_empty_study_names_the_next_step_for_each_role(db, client_of):
    study = create_study(slug="crashes", codebook=CODEBOOK, actor=None)
    analyst = client_of(join(study, "analyst", "analyst")).get(PAGE).text
    supervisor = client_of(join(study, "supervisor", "supervisor")).get(PAGE).text
    assert f'href="{PAGE}data/">Set up the study' in analyst
    assert "Invite people" in supervisor and f"{PAGE}data/" not in supervisor


def test_counts_follow_the_coders(cast, client_of):
    batch = cast.draw(hours=1).batch
    batch.refresh_from_db()
    cast.code(cast.coders[0], lambda pair: "yes", limit=2)
    done = cast.code(cast.coders[1], lambda pair: "no", limit=2)
    disputed = sum(len(assignment.pair_ids) for assignment in done)
    progress = study_progress(cast.study)
    assert (progress.disputes, progress.open_pairs) == (disputed, batch.pair_count - disputed)
    assert "Rule on disputes" in client_of(cast.supervisor).get(PAGE).text
    assert "Rule on disputes" not in client_of(cast.analyst).get(PAGE).text


def test_hours_left_start_at_the_plan_and_follow_the_measured_pace(cast):
    sample = cast.draw(hours=1)
    assert study_progress(cast.study).outlook.hours == pytest.approx(sample.hours[0])
    read = len(cast.code(cast.coders[0]))
    assert study_progress(cast.study).outlook.hours == pytest.approx(read * 30 / 3600)


def test_the_slower_of_two_coders_sets_the_finish(cast):
    cast.draw(hours=1)
    read = len(cast.code(cast.coders[0]))
    assert study_progress(cast.study).outlook.finish is None
    cast.code(cast.coders[1], limit=1)
    days = (study_progress(cast.study).outlook.finish - timezone.localdate()).days
    assert days == pytest.approx(read - 1, abs=1)
    Assignment.objects.update(submitted=timezone.now() - timedelta(days=8))
    assert "last week" in study_progress(cast.study).outlook.reason


def test_too_few_coders_is_a_stall(cast, client_of):
    cast.draw(hours=1)
    assert causes(cast) == []
    pause(cast.coders[1])
    assert causes(cast) == ["too_few_coders"]
    assert "The queue has stalled" in client_of(cast.supervisor).get(PAGE).text


def test_the_one_coder_who_is_left_is_named_and_can_finish(cast):
    cast.draw(hours=1)
    cast.code(cast.coders[0])
    pause(cast.coders[0])
    [stall] = study_progress(cast.study).stalls
    assert stall.cause == "one_coder_left" and "coder2" in stall.message and not stall.blocks


def test_a_last_pair_that_a_paused_coder_holds_is_a_stall(cast):
    cast.draw(hours=1)
    read = len(cast.code(cast.coders[0]))
    cast.code(cast.coders[1], limit=read - 1)
    next_assignment(coder=cast.coders[1])
    pause(cast.coders[1])
    assert causes(cast) == ["too_few_coders"]


def test_a_narrative_that_everyone_skips_is_a_stall(db):
    cast = make_cast(coders=3)
    cast.draw(hours=1)
    for coder in cast.coders[:2]:
        assert causes(cast) == []
        skip(coder=coder, token=next_assignment(coder=coder).token)
    assert causes(cast) == ["skipped"]


def test_narratives_that_await_the_privacy_screen_are_shown(cast, client_of):
    cast.draw(hours=1)
    change_narratives(cast.study, [n.pk for n in Narrative.objects.all()], status="screening")
    page = client_of(cast.supervisor).get(PAGE).text
    assert "await the privacy screen" in page and "All coding is done" not in page


def test_a_priority_is_set_from_the_page(cast, client_of):
    address = reverse("priority", args=["crashes", cast.draw(hours=1).batch_id])
    client = client_of(cast.supervisor)
    assert client.post(address, {"priority": "soon"}).status_code == 400
    client.post(address, {"priority": 1})
    assert set(Pair.objects.values_list("priority", flat=True)) == {1}


def test_the_number_of_queries_does_not_grow_with_the_work(cast):
    def queries():
        for coder, limit in zip(cast.coders, (3, 2), strict=True):
            cast.code(coder, limit=limit)
        with CaptureQueriesContext(connection) as made:
            study_progress(cast.study)
        return len(made)

    cast.draw(hours=1)
    few = queries()
    cast.draw(hours=2)
    assert queries() == few <= 14
