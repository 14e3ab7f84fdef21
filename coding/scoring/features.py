"""Hashed words and word pairs, cut with Arrow: several times faster than a tokenizer in Python."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

BUCKETS = 2**21
MAX_CHARACTERS = 10_000
MIXER = np.uint64(0x9E3779B97F4A7C15)
# Bytes above 127 stay, so that the text is still UTF-8 and accented words stay whole.
WORD_BYTES = np.array([b if b > 127 or chr(b).isalnum() else 32 for b in range(256)], np.uint8)


def features(texts: pa.Array) -> tuple[sparse.csr_array, NDArray[np.int64]]:
    """Texts by buckets, true where a word or pair occurs, and a fingerprint of each text's words.

    Texts that differ only in case, spacing or punctuation have the same fingerprint.
    """
    words = _words(texts)
    row = np.asarray(pc.list_parent_indices(words))
    encoded = pc.dictionary_encode(words.flatten())
    vocabulary = encoded.dictionary.to_numpy(zero_copy_only=False)
    index = np.asarray(encoded.indices)
    real = (vocabulary != "")[index]
    row, word = row[real], pd.util.hash_array(vocabulary, categorize=False)[index[real]]
    starts = np.searchsorted(row, np.arange(len(texts) + 1))
    before = np.roll(word, 1)
    before[starts[starts < len(word)]] = 1
    pair = (before * MIXER + word) * MIXER
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(pair ^ (pair >> 29))])
    # One sort of row and bucket together drops repeats faster than SciPy does row by row.
    keys = np.concatenate([row * BUCKETS + (h >> 43).astype(np.int64) for h in (word, pair)])
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    pointers = np.searchsorted(keys, np.arange(len(texts) + 1) * BUCKETS).astype(np.int32)
    buckets = (keys & (BUCKETS - 1)).astype(np.int32)
    matrix = sparse.csr_array((np.ones(len(keys), bool), buckets, pointers), (len(texts), BUCKETS))
    return matrix, (np.diff(sums[starts]) >> 20).astype(np.int64)


def _words(texts: pa.Array) -> pa.Array:
    texts = texts.fill_null("").cast(pa.large_string())
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CHARACTERS:
        texts = pc.utf8_slice_codeunits(texts, 0, MAX_CHARACTERS)
    lower = pc.utf8_lower(texts)
    _, offsets, data = lower.buffers()
    spaced = pa.py_buffer(WORD_BYTES[np.frombuffer(data, np.uint8)])
    return pc.ascii_split_whitespace(pa.LargeStringArray.from_buffers(len(lower), offsets, spaced))
