import json
from copy import deepcopy

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from coding.codebooks import current_document, current_questions, presence_questions, save_codebook
from coding.errors import Refusal
from coding.members import set_member_status
from coding.models.studies import Study
from coding.studies import change_settings, create_study
from tests.cast import CODEBOOK, join


def edited(*path, value):
    document = target = deepcopy(CODEBOOK)
    for key in path[:-1]:
        target = target[key]
    target[path[-1]] = value
    return document


def test_the_built_in_codebook_keeps_its_order_and_never_samples_the_privacy_screen(db):
    path = settings.ASSETS / "fixtures" / "crash_codebook.json"
    call_command("create_study", "built-in", codebook=path)
    study, document = Study.objects.get(), json.loads(path.read_bytes())
    assert json.dumps(current_document(study)) == json.dumps(document)
    assert len(presence_questions(study)) == 16


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "needs “questions”"),
        (edited("questions", "animal", "type", value="bool"), "“animal” needs a “type”"),
        (edited("questions", "animal", "instructions", value=" "), "needs “instructions”"),
        (edited("questions", "animal", "instructions", value="a\0"), "not text"),
        (edited("questions", "animal_type", "criteria", value={"deer": ""}), "2 to 100 answers"),
        (edited("questions", "a b", value={}), "cannot name a question"),
        (edited("questions", "Animal", value=CODEBOOK["questions"]["animal"]), "letter case"),
        (edited("gates", "animal_type", value="moose"), "gate of “animal_type”"),
    ],
)
def test_a_bad_codebook_is_refused_and_makes_no_study(db, document, cause):
    with pytest.raises(Refusal, match=cause):
        create_study(slug="bad", codebook=document, actor=None)
    assert not Study.objects.exists()


def test_only_a_changed_question_gets_a_new_version(cast):
    document = edited("questions", "phone", "instructions", value="A phone was in use.")
    assert save_codebook(study=cast.study, document=document, actor=None).version == 2
    assert save_codebook(study=cast.study, document=document, actor=None).version == 2
    assert [q.version for q in current_questions(cast.study)] == [1, 1, 1, 2, 1]


def test_whoever_has_seen_probabilities_never_codes_even_after_removal(cast):
    set_member_status(member=cast.analyst, status="removed", actor=None)
    for username in ("analyst", "ANALYST", "supervisor"):
        with pytest.raises(Refusal, match="cannot code"):
            join(cast.study, username, "coder")


def test_a_coder_who_is_promoted_stops_coding_for_good(cast):
    assert join(cast.study, "coder1", "supervisor").roles == ["supervisor"]
    with pytest.raises(Refusal):
        join(cast.study, "coder1", "coder")


def test_commands_name_the_cause(cast, capsys):
    with pytest.raises(CommandError, match="The studies are: crashes"):
        call_command("add_member", "crash", "coder9", role="coder")
    with pytest.raises(CommandError, match="cannot be a user name"):
        call_command("add_member", "crashes", "a b", role="coder")
    call_command("add_member", "crashes", "coder9", role="coder")
    assert "One-time link: http" in capsys.readouterr().out


def test_settings_out_of_range_are_refused(cast, client_of):
    with pytest.raises(Refusal, match="between 2 and 3"):
        change_settings(study=cast.study, actor=None, coders_per_pair=1)
    with pytest.raises(Refusal, match="1 to 200"):
        change_settings(study=cast.study, actor=None, title="x" * 201)
    client = client_of(cast.analyst)
    form = client.get("/studies/crashes/settings/").context["form"].initial
    form = {name: value for name, value in form.items() if value is not False}
    assert (
        b"Threshold must be"
        in client.post("/studies/crashes/settings/", form | {"threshold": 5}).content
    )
    client.post("/studies/crashes/settings/", form | {"redaction_patterns": "TX\\d+\r\n\r\nabc"})
    assert Study.objects.get().redaction_patterns == ["TX\\d+", "abc"]
