"""Small references for testing statistics."""

import numpy as np
from hypothesis import strategies as st

from audit.stats.reference import Landscape, Reference
from audit.stats.table import from_table
from review.sampling import line_up


def population(seed=0, questions=3, narratives=4000, grid=True):
    """Probabilities that are too high, and the truth, each with a row per question."""
    rng = np.random.default_rng(seed)
    p = rng.beta(0.2, 0.8, (questions, narratives)).clip(0.01, 0.99)
    p = p.round(2) if grid else p
    return p, (rng.random(p.shape) < p**2).astype(int)


def drawn(p, y, counts=25, seed=0):
    """A stratified sample, and the index of its pairs into `p`."""
    lines = line_up(p, seed=seed)
    pairs = lines.take(counts)
    at = (pairs.question, pairs.position)
    reference = Reference.from_sample(
        questions=[f"q{q}" for q in range(len(p))],
        question=pairs.question,
        narrative=pairs.position,
        p=p[at],
        label=y[at],
        sizes=lines.sizes,
        population=[Landscape.of(column, 0.5) for column in p],
        seed=seed,
    )
    return reference, at


@st.composite
def tables(draw):
    """Any bare table on a grid, with ties, zeros, ones, missing labels and uneven weights."""
    row = st.tuples(
        st.sampled_from([0, 0.01, 0.07, 0.3, 0.5, 0.51, 0.7, 0.93, 0.99, 1]),
        st.sampled_from([0, 1, 0, 1, np.nan]),
        st.sampled_from([1, 2, 7.5, 2000]),
        st.integers(0, 1),
        st.integers(0, 30),
    )
    rows = draw(st.lists(row, min_size=1, max_size=12) | st.lists(row, min_size=40, max_size=80))
    p, label, weight, question, cluster = zip(*rows, strict=True)
    return from_table(p=p, label=label, weight=weight, question=question, cluster=cluster)
