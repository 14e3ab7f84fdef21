import re
from collections import defaultdict

import numpy as np

from review.models.samples import Sample

PAGE = "/studies/crashes/draw/"


def confirmation(response):
    form = defaultdict(list, confirm=[""])
    for name, value in re.findall(
        r'name="([^"]+)" value="([^"]*)"', response.text.split("<h2>")[1]
    ):
        form[name].append(value)
    return form


def test_a_preview_draws_nothing_and_a_confirmation_draws_what_it_showed_once(cast, client_of):
    client = client_of(cast.analyst)
    preview = client.get(PAGE, {"run": "model", "hours": 2})
    plan = preview.context["plan"]
    assert not Sample.objects.exists()
    assert 1.9 < plan.hours <= 2
    assert f"of {plan.lines.sizes[0, 0]}" in preview.text
    assert 0 < preview.context["overall"].f1 < 1

    assert client.post(PAGE, confirmation(preview)).status_code == 302
    assert "add nothing" in client.post(PAGE, confirmation(preview)).text
    sample = Sample.objects.get()
    assert (sample.seed, sample.counts) == (plan.seed, plan.counts.tolist())
    assert sample.draw_set.count() == np.sum(plan.counts)


def test_counts_can_be_set_by_hand_and_bad_ones_are_named(cast, client_of):
    client = client_of(cast.analyst)
    form = confirmation(client.get(PAGE, {"run": "model", "hours": 1}))
    assert "whole number" in client.post(PAGE, form | {"counts-phone": ["x"] * 6}).text
    assert "needs at least 2" in client.post(PAGE, form | {"counts-phone": [0] * 6}).text
    client.post(PAGE, form | {"counts-phone": [30, 4, 4, 4, 4, 3]})
    assert Sample.objects.get().counts[3] == [30, 4, 4, 4, 4, 3]
