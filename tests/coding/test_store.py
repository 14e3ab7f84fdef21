from datetime import timedelta

import numpy as np
import pytest
from django.db import transaction

from coding.blocks import decode
from coding.errors import Refusal
from coding.imports.overview import holdings
from coding.models.corpus import Block, Column, Run
from coding.runs import Population
from coding.store import BLOCK_ROWS, Load, Store, sweep
from tests.cast import make_cast, put_columns

ROWS = 2 * BLOCK_ROWS + 7


@pytest.fixture
def large(db):
    return make_cast(narratives=ROWS)


def test_probabilities_read_back_exactly_and_missing_stays_missing(cast):
    run = Run(study=cast.study, name="edges")
    put_columns(cast.study, {"alcohol": np.array([0.7, 0.95, np.nan, 0.0, 1e-300])}, run)
    column = Store(cast.study, run).read("alcohol").to_pylist()
    assert column == [0.7, 0.95, None, 0.0, 1e-300] + [None] * 295
    assert Store(cast.study, run).read("phone").null_count == 300


def test_rows_come_in_the_order_asked_across_blocks(large):
    positions = [ROWS - 1, 0, BLOCK_ROWS, 5, BLOCK_ROWS - 1, 5]
    store = Store(large.study)
    assert store.take(["id"], positions)["id"].to_pylist() == [f"R{at:05}" for at in positions]
    assert store.take(["id"], []).num_rows == 0
    assert [table.num_rows for table in store.scan(["id", "year"], 2)] == [2 * BLOCK_ROWS, 7]
    assert store.positions_of(["R04096", "nobody", "R00001"]).tolist() == [4096, -1, 1]


def test_a_load_is_unseen_until_published_and_leaves_nothing_if_it_fails(cast):
    blocks = Block.objects.count()
    with pytest.raises(Refusal), Load(cast.study) as load:
        load.put("id", [300], ["new"])
        load.put("text", [0], ["changed"])
        assert Store(cast.study).rows == 300
        assert Store(cast.study).read("text")[0].as_py() != "changed"
        raise Refusal("a bad row")
    assert Block.objects.count() == blocks


def test_the_second_of_two_overlapping_loads_is_refused(cast):
    with Load(cast.study) as slow:
        slow.put("id", [300], ["slow"])
        put_columns(cast.study, {"id": ["quick"]}, first=300)
        with pytest.raises(Refusal, match="meanwhile"), transaction.atomic():
            slow.publish()
    assert Store(cast.study).read("id")[300].as_py() == "quick"


def test_a_load_whose_blocks_were_swept_is_refused(cast):
    with Load(cast.study, cast.run) as load:
        load.put("alcohol", [0], [0.123])
        sweep(cast.study, timedelta(0))
        with pytest.raises(Refusal, match="erased"), transaction.atomic():
            load.publish()


def test_writing_the_same_values_changes_nothing(cast):
    with Load(cast.study, cast.run) as load:
        load.put("alcohol", np.arange(300), cast.p["alcohol"])
        assert load.changed == []


def test_a_pinned_population_outlives_later_loads_and_sweeps(cast):
    Population(cast.study, cast.run).pin("then")
    put_columns(cast.study, {"id": ["late"], "text": ["A late report."]}, first=300)
    put_columns(cast.study, {"alcohol": np.full(301, 0.5)}, cast.run)
    sweep(cast.study, timedelta(0))
    pinned = Population(cast.study, cast.run, pin="then").probabilities("alcohol")
    np.testing.assert_array_equal(pinned, [*cast.p["alcohol"], np.nan])


def test_blank_and_enriched_narratives_are_outside_the_population(cast):
    put_columns(cast.study, {"text": [" \n", None], "random": np.arange(300) != 2})
    assert np.flatnonzero(~Population(cast.study, cast.run).eligible).tolist() == [0, 1, 2]


def test_a_block_holds_no_byte_of_its_neighbours_text(cast):
    texts = ["abc"] * (BLOCK_ROWS - 1) + ["odd length", "zebra"]
    put_columns(cast.study, {"id": [str(n) for n in range(len(texts))], "text": texts})
    first = Block.objects.get(pk=Store(cast.study).blocks["text"][0])
    assert b"zebra" not in decode(first.data).buffers()[2].to_pybytes()


def test_what_is_remembered_follows_its_columns_even_when_a_block_id_comes_again(cast):
    put_columns(cast.study, {"year": [2001] * 300})
    stamp = Store(cast.study).stamp(["year"])
    put_columns(cast.study, {"severity": ["Fatal"] * 300})
    assert Store(cast.study).stamp(["year"]) == stamp
    assert holdings(cast.study).last_year == 2001
    (first,) = Store(cast.study).blocks["year"]

    put_columns(cast.study, {"year": [2002] * 300})
    assert holdings(cast.study).last_year == 2002
    # As after a restore from before the first, and another import.
    put_columns(cast.study, {"year": [2003] * 300})
    (last,) = Store(cast.study).blocks["year"]
    Block.objects.filter(pk=first).delete()
    Block.objects.filter(pk=last).update(id=first)
    Column.objects.filter(name="year").update(blocks=[first])
    assert holdings(cast.study).last_year == 2003
