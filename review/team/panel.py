"""Agreement by question version and by coder, and what stands out. No pair can be told from it."""

from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from coding.models.studies import NO, UNCLEAR, YES, Member, Question, Study
from review.agreement import Agreement, Coefficient, agreement, cohen, count_answers, share
from review.team.ratings import STATUS, Ratings, compared, load_ratings, own_answers, with_partners

# With fewer, a coder's figures would say which verdict was theirs.
FEWEST_PAIRS, FEWEST_RULINGS = 10, 5
TOO_FEW_PAIRS = Coefficient(reason=f"Shown from {FEWEST_PAIRS} pairs on.")
# Krippendorff's floor for drawing even tentative conclusions.
LOWEST_ALPHA = 0.667
FAR_BELOW_THE_PANEL, MOSTLY_OVERRULED, MANY_DISPUTES = 0.03, 0.6, 0.1


@dataclass(frozen=True)
class AgainstPartners:
    """One coder's verdicts, each set against every other verdict on the same pair."""

    coder: str
    pairs: int
    observed: Coefficient
    cohen: Coefficient
    fleiss: Coefficient
    alpha: Coefficient
    ac1: Coefficient
    positive: Coefficient


@dataclass(frozen=True)
class CoderKappa:
    """Against partners, on one question."""

    coder: str
    pairs: int
    cohen: Coefficient


@dataclass(frozen=True)
class CoderAgreement:
    """`partners` is over the ungated presence questions, and `overruled` over all rulings."""

    partners: AgainstPartners
    rulings: int
    overruled: Coefficient
    warning: str = ""


@dataclass(frozen=True)
class QuestionAgreement:
    question_id: int
    name: str
    version: int
    current: bool
    pairs: int
    agreement: Agreement
    cohen: Coefficient
    settled: int
    disputes: int
    disputed: Coefficient
    unclear: Coefficient
    coders: list[CoderKappa]
    warning: str = ""


@dataclass(frozen=True)
class Panel:
    made: datetime
    questions: list[QuestionAgreement]
    coders: list[CoderAgreement]


def measure_panel(study: Study) -> Panel:
    made = timezone.now()
    ratings, codes = load_ratings(study)
    questions = list(Question.objects.filter(study=study).order_by("position", "name", "-version"))
    names = dict(Member.objects.filter(study=study).values_list("pk", "user__username"))
    ratings = compared(own_answers(ratings, codes, questions))
    by_question = [
        _question(question, own, codes, names)
        for question in questions
        if len(own := ratings[ratings["question"] == question.pk])
    ]
    plain = [q.pk for q in questions if q.kind == Question.Kind.PRESENCE and not q.gate]
    presence = ratings[np.isin(ratings["question"], plain)]
    answers, kinds = _categories(presence, [YES, NO], codes)
    by_coder = []
    for coder in sorted(np.unique(ratings["coder"]).tolist(), key=names.__getitem__):
        ruled = ratings[(ratings["coder"] == coder) & (ratings["ruled"] > 0)]
        overruled = share(int((ruled["value"] != ruled["ruled"]).sum()), len(ruled), "No rulings.")
        if 0 < len(ruled) < FEWEST_RULINGS:
            overruled = Coefficient(reason=f"Shown from {FEWEST_RULINGS} rulings on.")
        partners = _against_partners(presence, answers, kinds, coder, names[coder])
        by_coder.append(CoderAgreement(partners, len(ruled), overruled))
    return Panel(
        made,
        [replace(row, warning=_question_warning(row, by_question)) for row in by_question],
        [replace(row, warning=_coder_warning(row, by_coder)) for row in by_coder],
    )


def _categories(
    ratings: Ratings, values: list[str], codes: dict[str, int]
) -> tuple[NDArray[np.int64], int]:
    """Each verdict's category, and their number. Unclear is one only where someone has used it."""
    listed = [codes[value] for value in values]
    listed += sorted(set(np.unique(ratings["value"]).tolist()) - set(listed))
    category = np.zeros(max(listed) + 1, np.int64)
    category[listed] = np.arange(len(listed))
    return category[ratings["value"]], len(listed)


def _question(
    question: Question, ratings: Ratings, codes: dict[str, int], names: dict[int, str]
) -> QuestionAgreement:
    answers, kinds = _categories(ratings, [value for value, _ in question.criteria], codes)
    found = agreement(count_answers(ratings["pair"], answers, kinds))
    coders = sorted(np.unique(ratings["coder"]).tolist(), key=names.__getitem__)
    each = []
    for coder in coders:
        own, others = with_partners(ratings, coder)
        pairs, kappa = len(np.unique(own)), TOO_FEW_PAIRS
        if pairs >= FEWEST_PAIRS:
            kappa = cohen(answers[own], answers[others], kinds, ratings["narrative"][own])
        each.append(CoderKappa(names[coder], pairs, kappa))
    if question.kind != Question.Kind.PRESENCE:
        found = replace(found, positive=Coefficient(reason="It is for presence questions."))
    kappa = Coefficient(reason="It is for two coders. See each coder against their partners.")
    if len(coders) == 2:
        kappa = cohen(answers[::2], answers[1::2], kinds)
    status = ratings["status"][np.unique(ratings["pair"], return_index=True)[1]]
    disputes = int(np.isin(status, [STATUS["disputed"], STATUS["ruled"]]).sum())
    settled = disputes + int((status == STATUS["agreed"]).sum())
    unclear = len(np.unique(ratings["pair"][ratings["value"] == codes[UNCLEAR]]))
    return QuestionAgreement(
        question_id=question.pk,
        name=question.name,
        version=question.version,
        current=question.current,
        pairs=len(status),
        agreement=found,
        cohen=kappa,
        settled=settled,
        disputes=disputes,
        disputed=share(disputes, settled, "No pair has all its verdicts yet."),
        unclear=share(unclear, len(status), ""),
        coders=each,
    )


def _against_partners(
    ratings: Ratings, answers: NDArray[np.int64], kinds: int, coder: int, name: str
) -> AgainstPartners:
    own, others = with_partners(ratings, coder)
    pairs, narrative = len(np.unique(own)), ratings["narrative"][own]
    if pairs < FEWEST_PAIRS:
        return AgainstPartners(name, pairs, *[TOO_FEW_PAIRS] * 6)
    found = agreement(np.eye(kinds)[answers[own]] + np.eye(kinds)[answers[others]], narrative)
    kappa = cohen(answers[own], answers[others], kinds, narrative)
    return AgainstPartners(name, pairs, cohen=kappa, **vars(found))


def _question_warning(row: QuestionAgreement, rows: list[QuestionAgreement]) -> str:
    others = [other for other in rows if other is not row]
    usual = sum(o.disputes for o in others) / max(sum(o.settled for o in others), 1)
    if (row.disputed.low or 0) > max(MANY_DISPUTES, 1.5 * usual):
        elsewhere = f", against {usual:.0%} for the other questions" if others else ""
        return f"{row.disputed.estimate:.0%} of its pairs are disputed{elsewhere}."
    alpha = row.agreement.alpha
    if alpha.high is not None and alpha.high < LOWEST_ALPHA:
        return f"Krippendorff’s alpha is {alpha.estimate:.2f}, clearly below {LOWEST_ALPHA}."
    return ""


def _coder_warning(row: CoderAgreement, rows: list[CoderAgreement]) -> str:
    own = row.partners.observed
    others = [e for o in rows if o is not row and (e := o.partners.observed.estimate) is not None]
    if others and own.high is not None and own.high < median(others) - FAR_BELOW_THE_PANEL:
        return (
            f"Agrees with partners on {own.estimate:.0%} of pairs, where the other coders "
            f"reach {median(others):.0%}."
        )
    if (row.overruled.low or 0) > MOSTLY_OVERRULED:
        return f"Overruled in {row.overruled.estimate:.0%} of {row.rulings:,} rulings."
    return ""
