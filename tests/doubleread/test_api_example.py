import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from django.contrib.auth.models import User

from coding.models.studies import Member
from doubleread.api.tokens import create_token
from review.elsewhere import Coded, record_coded
from review.models.work import Pair
from tests.cast import run_jobs

GUIDE = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_guides_example_goes_from_a_frame_to_an_audit(live_server, capsys, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    set_up, audit = re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)
    rng = np.random.default_rng(0)
    p = rng.random(60).round(2)
    truth = rng.random(60) < p
    frame = pd.DataFrame({"id": [f"0{n}" for n in range(60)], "text": "A crash.", "p_fatigue": p})
    token = create_token(user=User.objects.create_superuser("administrator"), name="guide")
    script = {"URL": live_server.url, "TOKEN": token, "frame": frame}
    # The time that the script spends waiting is when the workers would run.
    script["time"] = SimpleNamespace(sleep=lambda seconds: run_jobs())
    exec(set_up.replace("import time\n", ""), script)
    assert capsys.readouterr().out.count("/welcome/") == 2

    coders = list(Member.objects.filter(is_coder=True))
    verdicts = [
        Coded(at := pair.narrative.position, pair.question, coder, "yes" if truth[at] else "no")
        for pair in Pair.objects.select_related("narrative", "question")
        for coder in coders
    ]
    record_coded(study=coders[0].study, verdicts=verdicts)
    exec(audit, script)
    script["session"].close()
    # Three hours read all sixty, so the estimate is the truth.
    f1 = 2 * (truth & (p > 0.5)).sum() / (truth.sum() + (p > 0.5).sum())
    assert script["results"]["overall"]["f1"]["estimate"] == pytest.approx(f1)
