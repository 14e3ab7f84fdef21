import numpy as np
import pandas as pd

from audit.recalibrated import stored_maps
from audit.snapshots import take_snapshot
from coding.store import BLOCK_ROWS
from review.models.work import Pair
from review.rulings import rule
from tests.cast import put_columns
from tests.routed import answer, final, finish, make_routable, open_pairs, route


def pairs_at(position, question):
    return Pair.objects.filter(narrative__position=position, question__name=question)


def cell(data, position, question):
    value = data[question][position]
    return None if pd.isna(value) else value, data[f"{question}_source"][position]


def test_without_a_route_no_flag_is_accepted_and_a_missing_probability_is_no_zero(db):
    cast = make_routable()
    put_columns(cast.study, {"phone": [np.nan, 0.5, 0.51]}, cast.run)
    data = final(cast)
    assert [cell(data, at, "phone") for at in range(3)] == [
        (None, "pending"),
        (0, "model"),
        (None, "pending"),
    ]
    assert data.phone_recalibrated.isna().all()
    assert cell(data, 0, "animal_type") == ("none", "model")
    assert cell(data, 1, "animal_type") == (None, "pending")


def test_details_follow_their_gate_and_disputes_reach_the_data_set(db):
    cast = make_routable(gates_open_details=True)
    route(cast, precision=1)
    one, two = cast.coders[:1], cast.coders[1:]
    for position in (1, 101, 201, 301, 401):
        answer(cast, pairs_at(position, "animal"), "yes", one)
    for position, value in {1: "yes", 101: "yes", 201: "no", 301: "unclear", 401: "yes"}.items():
        answer(cast, pairs_at(position, "animal"), value, two)
    answer(cast, pairs_at(1, "animal_type"), "deer")
    answer(cast, pairs_at(101, "animal_type"), "deer", one)
    answer(cast, pairs_at(101, "animal_type"), "dog", two)
    data = final(cast)
    assert cell(data, 1, "animal_type") == ("deer", "coders")
    for position in (101, 201, 301, 401):
        assert cell(data, position, "animal_type") == (None, "pending")

    rulings = [(101, "animal_type", "dog"), (201, "animal", "no"), (301, "animal", "unclear")]
    for position, question, value in rulings:
        rule(pair=pairs_at(position, question).get(), value=value, supervisor=cast.supervisor.user)
    data = final(cast)
    assert cell(data, 101, "animal_type") == ("dog", "ruling")
    assert cell(data, 201, "animal") == (0, "ruling")
    assert cell(data, 201, "animal_type") == ("none", "ruling")
    assert cell(data, 301, "animal") == cell(data, 301, "animal_type") == (None, "ruling")


def test_a_detail_that_coders_were_not_asked_is_the_models(db):
    cast = make_routable()
    route(cast, precision=1)
    answer(cast, open_pairs().filter(question__name="animal"))
    assert cell(final(cast), 1, "animal_type") == ("dog", "model")


def test_rows_keep_their_values_across_the_tables_of_the_stream(db):
    cast = make_routable(narratives=16 * BLOCK_ROWS + 500)
    cast.p["fatigue"][:-400] = cast.p["animal"][:] = 0.01
    put_columns(cast.study, cast.p, cast.run)
    route(cast)
    finish(cast)
    data = final(cast)
    assert (data.alcohol == cast.truth["alcohol"]).all()
    assert (data.fatigue == (cast.p["fatigue"] > 0.5)).all()
    assert data.id.iloc[-1] == f"R{16 * BLOCK_ROWS + 499}"


def test_the_recalibrated_probability_is_the_audits(cast):
    cast.draw(hours=2)
    answer(cast, open_pairs())
    take_snapshot(study=cast.study, actor=None)
    expected = stored_maps(cast.run)["phone"](cast.p["phone"])
    assert np.array_equal(final(cast).phone_recalibrated, expected)
