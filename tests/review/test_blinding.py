import re
from itertools import product

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from review.assignments import next_assignment
from review.models.samples import Draw
from review.models.work import Batch, Pair
from review.rulings import disputes, rule
from tests.cast import make_cast, put_columns

CODERS_OWN = {"code", "assignment", "still_readable", "history", "earlier", "take_up_skipped"}
SECRETS = r"R\d{5}|555-0142|coder2|model-1|Sample 1|stratum|weight|probabilit|0\.\d\d\b|disput"


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from routes(entry, pattern)
        else:
            yield entry.name, *normalize(pattern)[0]


def visible(response):
    return re.sub(r"\b[A-Za-z0-9]{64}\b", "CSRF", response.content.decode())


@pytest.fixture
def busy(db):
    """Coder 1 has three narratives behind them, all disputed, and one open."""
    cast = make_cast(shared_block_size=2)
    cast.draw()
    cast.code(cast.coders[1], lambda pair: "unclear", limit=4)
    cast.done = cast.code(cast.coders[0], limit=3)
    cast.held = next_assignment(coder=cast.coders[0])
    return cast


def test_no_address_shows_a_coder_anything_that_they_must_not_see(busy, client_of):
    known = {
        "slug": ["crashes"],
        "token": [busy.held.token, busy.done[0].token],
        "pair_id": [disputes(busy.study).first().pk],
    }
    guesses = [1, busy.run.pk, "model", "alcohol", "reference", "csv"]
    client, opened = client_of(busy.coders[0]), set()
    for name, template, arguments in routes():
        for values in product(*(known.get(argument, guesses) for argument in arguments)):
            path = "/" + template % dict(zip(arguments, values, strict=True))
            for send in (client.get, client.post) if name != "sign_out" else ():
                response = send(path)
                if "crashes" in path and response.status_code not in (401, 403, 404, 405):
                    opened.add(name)
                if "crashes" in path or not path.startswith("/api/"):
                    found = re.search(SECRETS, visible(response) + str(response.headers))
                    assert not found, path
    assert opened - {"practice", "lesson"} == CODERS_OWN


def test_a_coder_sees_the_same_whatever_the_model_and_the_others_said(busy, client_of):
    client = client_of(busy.coders[0])
    held, done = (f"/studies/crashes/code/{a.token}/" for a in (busy.held, busy.done[0]))
    pages = ["/studies/crashes/code/", "/studies/crashes/code/mine/", done, f"{held}readable/"]

    def seen():
        with transaction.atomic():
            responses = [client.get(page) for page in pages]
            for address, assignment in ((done, busy.done[0]), (held, busy.held)):
                pairs = Pair.objects.filter(pk__in=assignment.pair_ids)
                form = {f"q{pair.question_id}": "yes" for pair in pairs} | {"revision": 1}
                responses.append(client.post(address, form, headers={"HX-Request": "true"}))
            transaction.set_rollback(True)
        texts = [(response.status_code, visible(response)) for response in responses]
        # The last holds a new assignment, whose token is random.
        return [*texts[:-1], re.sub(r"[0-9a-f-]{36}", "TOKEN", texts[-1][1])]

    before = seen()
    put_columns(busy.study, {name: 1 - p for name, p in busy.p.items()}, busy.run)
    Draw.objects.update(p=0.99, stratum=5)
    Batch.objects.update(purpose="review", name="Checks")
    rule(pair=disputes(busy.study).first(), value="no", supervisor=busy.supervisor.user)
    other = client_of(busy.coders[1])
    for assignment in busy.coders[1].assignment_set.all():
        pairs = Pair.objects.filter(pk__in=assignment.pair_ids)
        form = {f"q{pair.question_id}": busy.true_answer(pair) for pair in pairs} | {"revision": 1}
        assert other.post(f"/studies/crashes/code/{assignment.token}/", form).status_code == 302
    busy.code(busy.coders[1])
    assert not disputes(busy.study).exists()
    assert seen() == before


def test_a_coder_cannot_open_anothers_assignment(busy, client_of):
    address = f"/studies/crashes/code/{busy.done[0].token}/"
    client = client_of(busy.coders[1])
    assert {client.get(address).status_code, client.post(address).status_code} == {404}


def test_the_screen_for_rulings_hides_the_model_and_who_said_what(busy, client_of):
    client, pair = client_of(busy.supervisor), disputes(busy.study).first()
    pair.narrative.assignment_set.update(note="It gives the number 512-555-0142.")
    for path in ("/studies/crashes/disputes/", f"/studies/crashes/disputes/{pair.pk}/"):
        page = visible(client.get(path))
        assert "1 × Unclear" in page
        assert not re.search(r"coder\d|0\.\d\d\b|555-0142|stratum", page)


def test_questions_come_in_codebook_order_with_nothing_preselected(busy, client_of):
    page = visible(client_of(busy.coders[0]).get("/studies/crashes/code/"))
    asked = re.findall(r"The narrative states (\w+)", page)
    assert asked == sorted(asked)
    assert len(asked) >= 3
    assert not re.search(r'type="radio"[^>]*checked', page)
