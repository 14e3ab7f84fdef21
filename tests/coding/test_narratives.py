import pytest

from coding.models.corpus import Narrative
from coding.models.studies import Study
from coding.narratives import redacted, redacted_remark


@pytest.mark.parametrize(
    ("passage", "patterns", "shown"),
    [
        ("big al", [], "[REDACTED] came. [REDACTED] left a big dent."),
        (
            "Big Al",
            ["Al left"],
            "[REDACTED] [REDACTED] came. [REDACTED] [REDACTED] a [REDACTED] dent.",
        ),
        ("a [REDACTED] dent", [], "Big Al came. Big Al left [REDACTED] big [REDACTED]."),
    ],
    ids=["whole", "pattern added", "pattern dropped"],
)
def test_a_hidden_passage_stays_hidden_wherever_it_stands(passage, patterns, shown):
    narrative = Narrative(original="Big Al came. Big Al left a big dent.", hidden=[passage])
    assert redacted(Study(redaction_patterns=patterns), narrative) == shown


@pytest.mark.parametrize(
    ("remark", "shown"),
    [
        ("It was Qwalla the dentist.", "It was [REDACTED]."),
        ("Mr. Qwalla the dentist ran.", "Mr. [NAME] [REDACTED] [REDACTED] ran."),
        ("See the end.", "See the end."),
    ],
)
def test_a_remark_does_not_uncover_a_hidden_passage(remark, shown):
    narrative = Narrative(original="It was Qwalla the dentist.", hidden=["Qwalla the dentist"])
    assert redacted_remark(Study(), narrative, remark) == shown
