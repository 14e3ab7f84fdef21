from contextlib import nullcontext

import pytest

from coding.bulk import insert_rows
from coding.models.corpus import Narrative
from coding.trips import few_trips
from tests.cast import make_cast


@pytest.mark.parametrize("way", [nullcontext, few_trips])
def test_bulk_rows_keep_every_character(db, way):
    study = make_cast().study
    texts = ["tab\there", "two\r\nlines", "back\\slash", "\\N", "\\.", "", "100%s", "V1’s 🚗"]
    rows = [(at, text, text) for at, text in enumerate(texts)]
    with way():
        insert_rows(Narrative, ("position", "key", "original"), rows, study_id=study.pk)
    stored = Narrative.objects.order_by("position").values_list("key", "original")
    assert list(stored) == [(text, text) for text in texts]
