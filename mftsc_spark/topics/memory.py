"""Subtopics as they were before a thin night, so that they can have their rows back."""

from dataclasses import dataclass, replace
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from mftsc_spark.features.points import no_embeddings
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.matrices import Floats, Labels, members, places_in, renumber
from mftsc_spark.topics.tree import Level, Sums, TopicTree

THIN = 0.5  # of a node's earlier documents
AMPLE = 100  # documents for each topic
NO_STRAYS = 0.25  # of a topic's documents: so many from an earlier one make it that one's successor
DORMANT_RUNS, MOST_REMEMBERED = 14, 4000  # runs for what nobody has edited; subtopics
BAD_NIGHT = 0.25  # times its subtopics or its documents are remembered: its view of the terms is not trusted
IDF, WEIGHT, RATE = range(3)

type Digests = NDArray[np.int64]


@dataclass(frozen=True)
class Memory:
    paths: Labels  # (subtopics, levels): the ids of each one's theme, its topic and itself
    runs: Labels  # for which each has been remembered
    sums: Sums
    digests: Digests  # of the terms, in order; so no word outlives the rows that had it
    terms: Floats  # (terms, 3): the IDF, WEIGHT and RATE of each

    @classmethod
    def none(cls) -> Self:
        no, empty = np.zeros(0, np.intp), csr_array((0, 0), dtype=np.float32)
        sums = Sums(no.astype(np.float32), empty, empty, no_embeddings(0))
        return cls(no.reshape(0, len(Level)), no, sums, no, np.zeros((0, 3), np.float32))

    @classmethod
    def of(cls, tree: TopicTree, vocabulary: Vocabulary, weights: Floats, rates: Floats) -> Self:
        digests, first, columns = np.unique(digests_of(vocabulary), return_index=True, return_inverse=True)
        sums, terms = tree.leaf_sums, np.column_stack([vocabulary.idf, weights, rates])[first]
        sums = sums if sums.counts.nnz else replace(sums, counts=sums.tfidf)  # format 1 kept no counts
        return cls(
            tree.paths, np.zeros(len(sums.sizes), np.intp), sums.moved(columns, len(digests)), digests, terms
        )

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def ids(self) -> Labels:
        return self.paths[:, Level.SUBTOPIC]

    def is_under(self, ids: set[int]) -> NDArray[np.bool_]:
        """For each subtopic: whether it, its topic or its theme has one of these ids."""
        return np.isin(self.paths, list(ids)).sum(axis=1) > 0

    def take(self, rows: Labels) -> Self:
        return replace(self, paths=self.paths[rows], runs=self.runs[rows], sums=self.sums.take(rows))

    def before(self, present: Self, edited: set[int]) -> Self:
        """These, and then those of the `present` ones that are not among them."""
        is_recent, topics = self.runs < DORMANT_RUNS, present.paths[:, Level.TOPIC]
        is_other = ~np.isin(present.ids, self.ids)
        was_bad = (
            np.isin(topics, self.paths[is_recent]).mean() > BAD_NIGHT
            or self.sums.sizes[is_recent].sum() > BAD_NIGHT * present.sums.sizes.sum()
        )
        is_used = was_bad | (np.bincount(self.sums.counts.indices, minlength=len(self.digests)) > 0)
        digests = np.union1d(self.digests[is_used], present.digests)
        ours, theirs = self._terms_at(digests), present._terms_at(digests)
        first, second = (ours, theirs) if was_bad else (theirs, ours)
        terms = np.where(first.any(axis=1, keepdims=True), first, second)
        if was_bad:  # what it added to a remembered topic may be a flood
            is_other &= ~np.isin(topics, self.paths[is_recent]) | np.isin(present.ids, list(edited))
        elif is_recent.any():  # or a returning topic's words would look new
            terms[:, RATE] = np.maximum(ours, theirs)[:, RATE]
        blank = replace(self, sums=self.sums.blank(present.sums.embeddings.shape[1]))
        parts = blank, present.take(np.flatnonzero(is_other))
        sums = [each.sums.moved(places_in(digests, each.digests), len(digests)) for each in parts]
        paths, runs = (
            np.concatenate([each.paths for each in parts]),
            np.concatenate([each.runs for each in parts]),
        )
        return type(self)(paths, runs, sums[0].stacked(sums[1]), digests, terms)

    def over(self, vocabulary: Vocabulary) -> Sums:
        """For another night's terms. Column 0 has the mass of those that it lacks."""
        digests = digests_of(vocabulary)
        order = digests.argsort(kind="stable")
        places = places_in(digests[order], self.digests)
        columns = np.where(places >= 0, order[places], 0)
        sums, lost = self.sums.moved(columns, len(digests)), self.sums.tfidf.power(2) @ (columns == 0)
        tfidf = hstack([csr_array(np.sqrt(lost, dtype=np.float32)[:, None]), sums.tfidf[:, 1:]], "csr")
        return replace(sums, tfidf=tfidf)

    def terms_of(self, vocabulary: Vocabulary) -> Floats:
        """The rows of `terms`, and zeros for one that is not known."""
        return self._terms_at(digests_of(vocabulary))

    def _terms_at(self, digests: Digests) -> Floats:
        return np.r_[self.terms, np.zeros((1, 3), np.float32)][places_in(self.digests, digests)]

    def following(self, places: Labels, today: Labels, edited: set[int]) -> Self:
        """Each subtopic under the topic that has its documents now, so that a later edit takes it along.

        By document: its place here or -1, and today's path. What people have edited neither gives nor takes.
        """
        is_known = (places >= 0) & ~np.isin(today[:, : Level.SUBTOPIC], list(edited)).any(axis=1)
        if not is_known.any():
            return self
        targets, target = np.unique(today[:, : Level.SUBTOPIC], axis=0, return_inverse=True)
        flow = np.zeros((len(self.ids), len(targets)), np.float32)
        np.add.at(flow, (places[is_known], target.ravel()[is_known]), 1)
        topics = renumber(self.paths[:, Level.TOPIC])
        of_topic = (members(topics) @ flow)[topics]
        best = np.where(flow.any(axis=1), flow.argmax(axis=1), of_topic.argmax(axis=1))
        moves = of_topic[np.arange(len(best)), best] >= NO_STRAYS * np.bincount(target.ravel())[best]
        moves &= ~self.is_under(edited)
        return replace(self, paths=np.where(moves[:, None], np.c_[targets[best], self.ids], self.paths))

    def missed_in(self, tree: TopicTree, edited: set[int], split: set[int]) -> Self:
        """What the next fit still needs: the subtopics of thin topics, and thin ones that people edited."""
        today, sizes = np.zeros(1 + max(tree.paths.max(), self.paths.max(initial=0))), self.sums.sizes
        np.add.at(today, tree.paths, tree.leaf_sums.sizes[:, None])
        topics = self.paths[:, Level.TOPIC]
        is_singled_out = np.isin(self.ids, list(edited)) | np.isin(topics, list(split))
        least = thin_below(sizes, float(tree.leaf_sums.sizes.sum()), len(np.unique(topics)))
        is_missed = is_singled_out & (today[self.ids] < least)
        return self.kept(is_missed | (today[topics] < np.bincount(topics, least)[topics]), edited)

    def kept(self, is_missed: NDArray[np.bool_], edited: set[int]) -> Self:
        """Those missed, for one more run, unless their time is up. Each fit has its own embeddings."""
        is_edited = self.is_under(edited)
        rows = np.flatnonzero(is_missed & (is_edited | (self.runs < DORMANT_RUNS)))
        missed = self.take(rows[np.argsort(~is_edited[rows], kind="stable")][:MOST_REMEMBERED])
        return replace(missed, runs=missed.runs + 1, sums=missed.sums.blank(0)) if len(rows) else self.none()


def thin_below(sizes: Floats, documents: float, k: int) -> Floats:
    """For nodes that had these `sizes`, on a night of so many documents. If ample, only shares count."""
    return THIN * sizes * (min(1, float(documents / sizes.sum())) if documents >= AMPLE * k else 1)


def digests_of(vocabulary: Vocabulary) -> Digests:
    return np.array([crc32(term.encode()) for term in vocabulary.terms], np.int64)
