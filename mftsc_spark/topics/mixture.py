"""Several topics for one document: those whose mix explains its words clearly better than fewer do."""

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.matrices import Floats, Labels, entry_rows, row_sums, used_columns, with_values
from mftsc_spark.topics.classifier import Likelihoods

# What an even mix with one more topic must gain, in nats. A few stray words do not earn a second topic, and
# a document that has two is likely enough to have a third.
SECOND_GAIN, FURTHER_GAIN = 1.2, 0.3
SHARE_STEPS = 10  # of expectation-maximisation


def mixture(likelihoods: Likelihoods, counts: csr_array, first: Labels, most: int) -> tuple[Labels, Floats]:
    """(documents, most): topics, then -1; and their shares."""
    terms, counts = used_columns(counts)
    weights = likelihoods.weights[terms]
    table = likelihoods.table(terms)
    table /= weights.clip(1e-9)[:, None]
    table -= table.max(axis=1, keepdims=True)
    counts = with_values(counts, counts.data * weights[counts.indices])
    rows, places = np.arange(len(first)), entry_rows(counts)

    def chances(topic: Labels) -> Floats:
        """Of each entry's term under its document's topic, against the term's likeliest topic."""
        return np.exp(table[counts.indices, topic[places]]) * (topic >= 0)[places]

    topics, parts = [first], [chances(first)]
    while len(topics) < min(most, table.shape[1]) and (topics[-1] >= 0).any():
        # The next topic is the likeliest for the words that those so far explain worst.
        scores = with_values(counts, counts.data * -np.log(np.max(parts, axis=0) + 1e-12)) @ table
        scores[rows, np.array(topics)] = -np.inf
        topic, so_far = scores.argmax(axis=1), np.mean(parts, axis=0) + 1e-12
        mixed = (so_far * len(topics) + chances(topic)) / (len(topics) + 1)
        gain = row_sums(counts, counts.data * np.log(mixed / so_far))
        is_worth_it = gain > (SECOND_GAIN if len(topics) == 1 else FURTHER_GAIN)
        topics.append(np.where(is_worth_it & (topics[-1] >= 0), topic, -1))
        parts.append(chances(topics[-1]))
    return np.column_stack(topics), _shares(counts, np.array(parts))


def _shares(counts: csr_array, parts: Floats) -> Floats:
    shares, places = np.ones((len(parts), counts.shape[0]), np.float32), entry_rows(counts)
    for _ in range(SHARE_STEPS):
        weighted = parts * shares[:, places]
        weighted *= counts.data / (weighted.sum(axis=0) + 1e-30)
        shares = np.array([row_sums(counts, each) for each in weighted])
        shares /= shares.sum(axis=0).clip(1e-30)
    return shares.T


def ranked_shares(topics: Labels, shares: Floats) -> tuple[Labels, Floats]:
    """Each topic once, with shares that fall and add up to 1. The share of a -1 is left out.

    The document's own topic stays first: it evens out its share with any that are larger.
    """
    same = topics[:, :, None] == topics[:, None, :]
    topics = np.where(np.tril(same, -1).any(axis=2), -1, topics)
    shares = (same * shares[:, None, :]).sum(axis=2).clip(1e-30) * (topics >= 0)
    shares /= shares.sum(axis=1, keepdims=True).clip(1e-30)
    order = np.argsort(-np.where(np.arange(topics.shape[1]) == 0, 2, shares), axis=1, kind="stable")
    topics, shares = np.take_along_axis(topics, order, axis=1), np.take_along_axis(shares, order, axis=1)
    shares[:, 0] = (shares.cumsum(axis=1) / np.arange(1, topics.shape[1] + 1)).max(axis=1)
    return topics, np.minimum(shares, shares[:, :1])
