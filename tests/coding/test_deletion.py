from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection

from coding.backups import AUTOMATIC
from coding.deletion import delete_study
from coding.errors import Refusal
from coding.models.corpus import Narrative
from coding.models.studies import Event, Study
from review.rulings import disputes, rule
from tests.cast import make_cast


def counts():
    ours = (m for m in apps.get_models() if m._meta.app_label in ("coding", "review", "audit"))
    return {model: model.objects.count() for model in ours}


def worked_on(slug):
    cast = make_cast(slug)
    cast.draw()
    cast.code(cast.coders[0], limit=3)
    cast.code(cast.coders[1], lambda pair: "unclear", limit=3)
    rule(pair=disputes(cast.study)[0], value="unclear", supervisor=cast.supervisor.user)
    return cast


def test_deleting_leaves_nothing_of_the_study_and_all_of_the_others(transactional_db, settings):
    worked_on("kept")
    before = counts()
    doomed = worked_on("doomed").study
    Narrative.objects.filter(study=doomed).update(original="UNMISTAKABLE WORDS")
    backup = settings.HOME / AUTOMATIC.replace("*", "upgrade")
    backup.touch()
    delete_study(study=doomed, confirmation="doomed", actor=None)
    assert counts() == {**before, Event: before[Event] + 1}
    assert Event.objects.get(study=None).detail == "doomed" and not backup.exists()
    if connection.vendor == "sqlite":
        files = Path(settings.HOME).glob("*.sqlite3*")
        assert not any(b"UNMISTAKABLE" in file.read_bytes() for file in files)


def test_deleting_needs_an_administrator_and_the_name(cast):
    with pytest.raises(Refusal, match="Only an administrator"):
        delete_study(study=cast.study, confirmation="crashes", actor=cast.analyst.user)
    with pytest.raises(Refusal, match="exactly"):
        delete_study(study=cast.study, confirmation="crash", actor=None)
    assert Study.objects.get().title == "County crashes"
