"""Signatures, disclaimers and form headings: long term sets whose documents share little else."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.features.matrices import (
    Floats,
    document_frequencies,
    entry_rows,
    keep_entries,
    row_sums,
    scale_columns,
    unit_rows,
)

FEWEST_TERMS = 4
# So long a passage in so many documents is no topic, even if only one team signs with it.
LONG_TEMPLATE, LONG_TEMPLATE_HOLDERS = 12, 25
FEWEST_HOLDERS = 8
LEAST_SHARE = 0.005  # of the documents
PROBES = 12  # documents of each term that are searched for what comes with it
HELD = 0.85  # a document holds a template when it has this share of its terms
UNRELATED = 2.0  # holders are at most this many times as alike as any two documents
MOST_CANDIDATES = 300
JUDGED_DOCUMENTS = 12_000
JUDGED_HOLDERS = 300


def find_templates(counts: csr_array, is_topical: NDArray[np.bool_]) -> csr_array:
    """(templates, terms) counts, from distinct documents in random order."""
    counts = counts[:JUDGED_DOCUMENTS]
    held = scale_columns(counts.copy().sign(), is_topical)
    passages = _passages(held)
    templates = csr_array((0, counts.shape[1]), dtype=np.int32)
    if not passages:
        return templates
    candidates = vstack([_common_counts(counts[rows[:JUDGED_HOLDERS]]) for rows in passages], format="csr")
    own_terms = np.diff(scale_columns(_subtract(counts, candidates, is_topical), is_topical).indptr)
    enough_own = max(3, np.median(own_terms) / 2)
    idf = (np.log((held.shape[0] + 1) / document_frequencies(held).clip(1)) * is_topical).astype(np.float32)
    chance = _mean_cosine(held, idf)

    for rows in passages:
        holders = _subtract(counts[rows[:JUDGED_HOLDERS]], templates, is_topical)
        passage = _common_counts(holders)
        length = is_topical[passage.indices].sum()
        if length < FEWEST_TERMS:
            continue
        rest = scale_columns(_subtract(holders, passage, is_topical).sign(), is_topical)
        is_long = length >= LONG_TEMPLATE and len(rows) >= LONG_TEMPLATE_HOLDERS
        # Reports of one outage are little but the passage, and a topic's documents agree beyond it.
        if (is_long and own_terms[rows].mean() >= enough_own) or (
            np.diff(rest.indptr).mean() >= enough_own and _mean_cosine(rest, idf) <= UNRELATED * chance
        ):
            templates = vstack([templates, passage], format="csr")
    return templates


def without_templates(counts: csr_array, templates: csr_array, is_topical: NDArray[np.bool_]) -> csr_array:
    """A document that is nothing but templates stays as it is."""
    if not templates.shape[0]:
        return counts
    removed = _removed(counts, templates, is_topical)
    has_more = row_sums(counts, (counts.data > removed) & is_topical[counts.indices]) > 0
    return _less(counts, removed * has_more[entry_rows(counts)])


def _subtract(counts: csr_array, templates: csr_array, is_topical: NDArray[np.bool_]) -> csr_array:
    return _less(counts, _removed(counts, templates, is_topical))


def _less(counts: csr_array, removed: NDArray[np.integer]) -> csr_array:
    left = csr_array((counts.data - removed, counts.indices, counts.indptr), counts.shape)
    return keep_entries(left, left.data > 0)


def _removed(counts: csr_array, templates: csr_array, is_topical: NDArray[np.bool_]) -> NDArray[np.int32]:
    """For each entry of `counts`, how much of it the document's templates account for."""
    wanted = scale_columns(templates.sign(), is_topical)
    involved = np.flatnonzero((document_frequencies(templates) > 0)[counts.indices])
    rows = np.searchsorted(counts.indptr, involved, "right") - 1
    columns = counts.indices[involved]
    present = csr_array((np.ones(len(rows), np.float32), (rows, columns)), counts.shape)
    shared = present @ wanted.T.tocsr()
    holds = keep_entries(shared, shared.data >= HELD * np.diff(wanted.indptr)[shared.indices]).sign()
    removed = np.zeros(counts.nnz, np.int32)
    if holds.nnz:
        removed[involved] = (holds @ templates)[rows, columns]
    return removed


def _passages(held: csr_array) -> list[NDArray[np.intp]]:
    """The holders of each set of terms that comes as a whole, commonest first."""
    by_term = held.T.tocsr()
    frequencies = np.diff(by_term.indptr)
    fewest = max(FEWEST_HOLDERS, LEAST_SHARE * held.shape[0])
    terms = np.argsort(-frequencies, kind="stable")[: (frequencies >= fewest).sum()]
    probes = by_term[terms]
    probes = keep_entries(probes, np.arange(probes.nnz) - probes.indptr[entry_rows(probes)] < PROBES)
    company = probes @ held
    company = keep_entries(company, company.data >= 0.75 * np.diff(probes.indptr)[entry_rows(company)])

    passages: list[NDArray[np.intp]] = []
    explained = np.zeros(held.shape[1])
    for place in np.flatnonzero(np.diff(company.indptr) >= FEWEST_TERMS):
        term = terms[place]
        if explained[term] >= frequencies[term] / 2 or len(passages) == MOST_CANDIDATES:
            continue
        passage = company.indices[company.indptr[place] : company.indptr[place + 1]]
        rows = np.flatnonzero(by_term[passage].sum(axis=0) >= HELD * len(passage))
        is_new = not any(
            np.isin(rows, other).mean() > 0.9 and len(other) < 1.1 * len(rows) for other in passages[-20:]
        )
        if len(rows) >= max(fewest, frequencies[term] / 2) and is_new:
            whole = np.flatnonzero(document_frequencies(held[rows]) >= 0.95 * len(rows))
            if (frequencies[whole] <= 3 * len(rows)).sum() >= FEWEST_TERMS or len(whole) >= LONG_TEMPLATE:
                passages.append(rows)
                explained[whole] += len(rows)
    return passages


def _common_counts(counts: csr_array) -> csr_array:
    """One row: how often each term occurs in nearly all of these documents."""
    terms = np.flatnonzero(document_frequencies(counts) >= 0.95 * counts.shape[0])
    least = np.quantile(counts[:, terms].toarray(), 0.05, axis=0, method="higher").clip(1).astype(np.int32)
    return csr_array(
        (least, terms.astype(np.int32), np.array([0, len(terms)], np.int32)), (1, counts.shape[1])
    )


def _mean_cosine(held: csr_array, idf: Floats) -> float:
    vectors = unit_rows(scale_columns(held, idf))
    total, count = vectors.sum(axis=0).astype(float), vectors.shape[0]
    return float((total @ total - (vectors.data.astype(float) ** 2).sum()) / max(1, count * (count - 1)))
