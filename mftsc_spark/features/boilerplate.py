"""Signatures, disclaimers and form headings: long term sets whose documents share little else."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.matrices import (
    Floats,
    binary,
    document_frequencies,
    entry_rows,
    inverse_frequencies,
    keep_entries,
    row_sums,
    scale_columns,
    unit_rows,
)

FEWEST_TERMS = 4  # fewer that come together are a phrase, such as "credit card statement"
# So long a passage in so many documents is no topic, even if only one team signs with it.
LONG_PASSAGE, LONG_PASSAGE_HOLDERS = 12, 25
FEWEST_HOLDERS, LEAST_SHARE = 8, 0.005  # a rarer passage is too small to become a topic
FEWEST_OTHER_TERMS = 3  # with fewer beside it, or under half the usual number, the passage is the message
PROBES, PROBES_AGREEING = 12, 0.75  # a term's passage is what this share of its first few documents has
NEARLY_ALL = 0.95  # of its holders have each of a passage's terms
MOST_OF_IT = 0.85  # a document holds a passage with this share of its terms, since names and dates vary
UNRELATED = 2.0  # holders are at most this many times as alike as any two documents
SAME_HOLDERS = 0.9  # candidates that share this part of their holders are one passage
RARE_ELSEWHERE = 3  # a short passage needs terms in at most this many times as many documents as hold it
MOST_CANDIDATES, JUDGED_DOCUMENTS, JUDGED_HOLDERS, COMPARED = 300, 12_000, 300, 20  # these bound the time


def find_boilerplate(counts: csr_array, is_topical: NDArray[np.bool_]) -> csr_array:
    """(passages, terms) counts, from distinct documents in random order."""
    counts = counts[:JUDGED_DOCUMENTS]
    presence = scale_columns(binary(counts), is_topical)
    passages = _passages(presence)
    boilerplate = csr_array((0, counts.shape[1]), dtype=np.int32)
    if not passages:
        return boilerplate
    candidates = vstack([_common_counts(counts[rows[:JUDGED_HOLDERS]]) for rows in passages], format="csr")
    other_terms = np.diff(scale_columns(_subtract(counts, candidates, is_topical), is_topical).indptr)
    enough_others = max(FEWEST_OTHER_TERMS, np.median(other_terms) / 2)
    idf = inverse_frequencies(presence)
    chance = _mean_cosine(presence, idf)

    for rows in passages:
        holders = _subtract(counts[rows[:JUDGED_HOLDERS]], boilerplate, is_topical)
        passage = _common_counts(holders)
        length = is_topical[passage.indices].sum()
        if length < FEWEST_TERMS:
            continue
        rest = scale_columns(_subtract(holders, passage, is_topical).sign(), is_topical)
        is_long = length >= LONG_PASSAGE and len(rows) >= LONG_PASSAGE_HOLDERS
        # Reports of one outage are little but the passage, and a topic's documents agree beyond it.
        if (is_long and other_terms[rows].mean() >= enough_others) or (
            np.diff(rest.indptr).mean() >= enough_others and _mean_cosine(rest, idf) <= UNRELATED * chance
        ):
            boilerplate = vstack([boilerplate, passage], format="csr")
    return boilerplate


def without_boilerplate(
    counts: csr_array, boilerplate: csr_array, is_topical: NDArray[np.bool_]
) -> csr_array:
    """A document that is nothing but boilerplate stays as it is."""
    if not boilerplate.shape[0]:
        return counts
    removed = _removed(counts, boilerplate, is_topical)
    has_more = row_sums(counts, (counts.data > removed) & is_topical[counts.indices]) > 0
    return _less(counts, removed * has_more[entry_rows(counts)])


def _subtract(counts: csr_array, boilerplate: csr_array, is_topical: NDArray[np.bool_]) -> csr_array:
    return _less(counts, _removed(counts, boilerplate, is_topical))


def _less(counts: csr_array, removed: NDArray[np.integer]) -> csr_array:
    left = csr_array((counts.data - removed, counts.indices, counts.indptr), counts.shape)
    return keep_entries(left, left.data > 0)


def _removed(counts: csr_array, boilerplate: csr_array, is_topical: NDArray[np.bool_]) -> NDArray[np.int32]:
    """For each entry of `counts`, how much of it the document's boilerplate accounts for."""
    wanted = scale_columns(boilerplate.sign(), is_topical)
    involved = np.flatnonzero((document_frequencies(boilerplate) > 0)[counts.indices])
    rows = np.searchsorted(counts.indptr, involved, "right") - 1
    columns = counts.indices[involved]
    present = csr_array((np.ones(len(rows), np.float32), (rows, columns)), counts.shape)
    shared = present @ wanted.T.tocsr()
    holds = keep_entries(shared, shared.data >= MOST_OF_IT * np.diff(wanted.indptr)[shared.indices]).sign()
    removed = np.zeros(counts.nnz, np.int32)
    if holds.nnz:
        removed[involved] = (holds @ boilerplate)[rows, columns]
    return removed


def _passages(presence: csr_array) -> list[NDArray[np.intp]]:
    """The holders of each set of terms that comes as a whole, commonest first."""
    by_term = presence.T.tocsr()
    frequencies = np.diff(by_term.indptr)
    fewest = max(FEWEST_HOLDERS, LEAST_SHARE * presence.shape[0])
    terms = np.argsort(-frequencies, kind="stable")[: (frequencies >= fewest).sum()]
    probes = by_term[terms]
    probes = keep_entries(probes, np.arange(probes.nnz) - probes.indptr[entry_rows(probes)] < PROBES)
    cooccurring = probes @ presence
    cooccurring = keep_entries(
        cooccurring, cooccurring.data >= PROBES_AGREEING * np.diff(probes.indptr)[entry_rows(cooccurring)]
    )

    passages: list[NDArray[np.intp]] = []
    explained = np.zeros(presence.shape[1])
    for place in np.flatnonzero(np.diff(cooccurring.indptr) >= FEWEST_TERMS):
        term = terms[place]
        if explained[term] >= frequencies[term] / 2 or len(passages) == MOST_CANDIDATES:
            continue
        passage = cooccurring.indices[cooccurring.indptr[place] : cooccurring.indptr[place + 1]]
        rows = np.flatnonzero(by_term[passage].sum(axis=0) >= MOST_OF_IT * len(passage))
        if len(rows) < max(fewest, frequencies[term] / 2):
            continue
        is_new = not any(
            np.isin(rows, other).mean() > SAME_HOLDERS and len(other) < (2 - SAME_HOLDERS) * len(rows)
            for other in passages[-COMPARED:]
        )
        if is_new:
            whole = np.flatnonzero(document_frequencies(presence[rows]) >= NEARLY_ALL * len(rows))
            if (frequencies[whole] <= RARE_ELSEWHERE * len(rows)).sum() >= FEWEST_TERMS or len(
                whole
            ) >= LONG_PASSAGE:
                passages.append(rows)
                explained[whole] += len(rows)
    return passages


def _common_counts(counts: csr_array) -> csr_array:
    """One row: how often each term occurs in nearly all of these documents, at the least."""
    terms = np.flatnonzero(document_frequencies(counts) >= NEARLY_ALL * counts.shape[0])
    least = np.quantile(counts[:, terms].toarray(), 0.05, axis=0, method="higher").clip(1).astype(np.int32)
    return csr_array(
        (least, terms.astype(np.int32), np.array([0, len(terms)], np.int32)), (1, counts.shape[1])
    )


def _mean_cosine(presence: csr_array, idf: Floats) -> float:
    vectors = unit_rows(scale_columns(presence, idf))
    total, count = vectors.sum(axis=0).astype(float), vectors.shape[0]
    return float((total @ total - (vectors.data.astype(float) ** 2).sum()) / max(1, count * (count - 1)))
