"""The terms that distinguish a group of documents from those around it."""

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.matrices import Labels, document_frequencies

CANDIDATES = 20


def distinguishing_terms(
    presence: csr_array, groups: list[Labels], forms: tuple[str, ...]
) -> list[list[str]]:
    """Of each group, as written and best first. `presence` is 1 for each topical term of each document."""
    around, total, found = document_frequencies(presence[np.concatenate(groups)]), sum(map(len, groups)), []
    for rows in groups:
        terms, inside = np.unique(presence[rows].indices, return_counts=True)
        share = inside / max(len(rows), 1)
        elsewhere = (around[terms] - inside + 1) / (total - len(rows) + 2)
        lift = np.log(share / elsewhere) if total > len(rows) else np.ones(len(terms))
        # A term that is everywhere still describes a group that has nothing better.
        worth = (inside - 0.9 * (len(rows) > 3)) * lift.clip(0.01)
        best = np.argsort(-worth, kind="stable")[:CANDIDATES]
        found.append(_without_parts({forms[terms[place]]: inside[place] for place in best}))
    return found


def _without_parts(holders: dict[str, int]) -> list[str]:
    """Less the words that are there only as parts of a compound."""
    compounds = (form for form in holders if "-" in form)
    parts = {
        part for form in compounds for part in form.split("-") if holders.get(part, 0) < 1.5 * holders[form]
    }
    return [form for form in holders if form not in parts]
