"""Which names last, and new ones for the nodes that need them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels
from mftsc_spark.naming.aptness import Aptness
from mftsc_spark.naming.candidates import candidate_names
from mftsc_spark.naming.phrasebook import Phrasebook
from mftsc_spark.naming.phrases import Contrast, Siblings
from mftsc_spark.naming.reader import Reader, Reading
from mftsc_spark.text.privacy import without_cut_end
from mftsc_spark.topics.known import History
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.tree import Level, Node, TopicTree

READ_LETTERS, ALL_LETTERS = 700, 3_000_000  # of each text, and of all; these bound the time
FEWEST_READ = 12  # texts of each subtopic
STILL_FITS = 1 / 3  # times as well as the name that we would give today

Key = frozenset[str]


class Naming:
    def __init__(self, training: TrainingSet, subtopics: Labels) -> None:
        """`subtopics` has each document's, and -1 for one that has none."""
        self._training, sample = training, training.sample.documents
        labels = np.where(training.of_sample >= 0, subtopics[training.of_sample], -1)
        read = _texts_to_read(labels, pc.utf8_length(sample.texts).to_numpy().clip(max=READ_LETTERS))
        self._subtopics, vocabulary = labels[read], training.vocabulary
        texts = _openings(vocabulary.tokenizer.own_words(sample.texts.take(read)))
        reading = Reading.of(texts, vocabulary).without_boilerplate(
            training.features.take(training.of_sample[read])
        )
        self._phrasebook = Phrasebook(reading, sample.weights[read])
        self._aptness = Aptness.of(training, self._phrasebook.term_numbers, training.of_sample[read])
        self._readers = Reader.each_language(vocabulary)

        # The texts that are read stand for all of their subtopic.
        rows = training.sample.rows[read]
        sizes = np.bincount(subtopics[training.repeats] + 1)[1:] / len(training.repeats)
        self._weights = rows * sizes[self._subtopics] / np.bincount(self._subtopics, rows)[self._subtopics]
        self._term_rates = self._phrasebook.terms_held.T @ self._weights

    def names(self, tree: TopicTree, terms: dict[int, list[str]], given: Iterable[str]) -> dict[int, Name]:
        """By id, as are `terms`. Siblings' names differ, and none is that of a topic above or below it.

        No topic has one of those that people have `given`.
        """
        all_themes, all_topics, all_subtopics = tree.levels
        theme_of, topic_of = tree.parents(Level.TOPIC), tree.parents(Level.SUBTOPIC)
        topics, everything = topic_of[self._subtopics], np.arange(len(self._subtopics))
        themes = {each: all_themes[each] for each in np.flatnonzero(np.bincount(theme_of) > 1).tolist()}
        above = {self._key(theme.name.text) for theme in themes.values()}
        names = self._of_siblings(
            dict(enumerate(all_topics)), everything, topics, terms, set(map(self._key, given)), above
        )
        keys = [self._key(names[node.id].text) for node in all_topics]
        for topic, key in enumerate(keys):
            nodes = {each: all_subtopics[each] for each in np.flatnonzero(topic_of == topic).tolist()}
            if len(nodes) > 1:
                texts = np.flatnonzero(topics == topic)
                names |= self._of_siblings(nodes, texts, self._subtopics[texts], terms, {key})
        return names | self._of_siblings(themes, everything, theme_of[topics], terms, set(keys))

    def of_groups(self, terms: list[list[str]], taken: Iterable[str] = ()) -> list[str]:
        """For the first subtopics, which have these `terms` and are in no tree."""
        nodes, texts = (
            {n: Node(id=n, parent=None) for n in range(len(terms))},
            np.arange(len(self._subtopics)),
        )
        names = self._of_siblings(
            nodes, texts, self._subtopics, dict(enumerate(terms)), set(map(self._key, taken))
        )
        return [names[number].text for number in nodes]

    def _of_siblings(
        self,
        nodes: dict[int, Node],
        texts: Labels,
        labels: Labels,
        terms: dict[int, list[str]],
        taken: set[Key],
        reserved: Iterable[Key] = (),
    ) -> dict[int, Name]:
        """`nodes` are by their numbers, which `labels` gives for each of the `texts`.

        No name may be `taken`, and no new one `reserved`.
        """
        siblings = Siblings(self._phrasebook, self._aptness, texts, self._weights, self._term_rates)
        contrasts = {node.id: Contrast(siblings, labels == number) for number, node in nodes.items()}
        fewest_rows, names = max(2, self._training.fewest_rows), {}

        def candidates(node: Node) -> Iterator[str]:
            found = candidate_names(contrasts[node.id], terms[node.id], fewest_rows)
            return (text for text in found if self._key(text) not in taken)

        def claim(node: Node) -> float:
            """A name goes first to the node that it suits best."""
            return max((phrase.worth for phrase in contrasts[node.id].phrases), default=0)

        by_claim = sorted(nodes.values(), key=claim, reverse=True)
        for node in by_claim:
            name, key = node.name, self._key(node.name.text)
            is_free = name.text and key not in taken
            if is_free and self._lasts(name, contrasts[node.id], next(candidates(node))):
                names[node.id] = name
                taken |= {key, self._key(name.replaces)}
        taken.update(reserved)
        for node in by_claim:
            if node.id not in names:
                names[node.id] = Name(text=next(candidates(node)))
                taken.add(self._key(names[node.id].text))
        return names

    def _lasts(self, name: Name, contrast: Contrast, todays: str) -> bool:
        """A namer's lasts as long as the one of ours that it replaced."""
        fits = self._fit(name.ours, contrast) >= STILL_FITS * self._fit(todays, contrast)
        return fits and _is_storable(name, self._training)

    def _fit(self, text: str, contrast: Contrast) -> float:
        """The mean over a list's keywords."""
        return fmean(
            max(contrast.fit(each.terms(part)) for each in self._readers) for part in text.split(", ")
        )

    def _key(self, text: str) -> Key:
        """Names with the same terms in another order, or with other filler, are not distinct."""
        numbers = (word for word in text.split() if word.strip("()").isdigit())
        return frozenset([*self._readers[0].terms(text), *numbers]) or frozenset([text.casefold()])


def without_erased_names(history: History, training: TrainingSet) -> History:
    """An absent topic that loses its name here is named afresh if it returns."""
    absent = [each if _is_storable(each.name, training) else each.but(name=Name()) for each in history.absent]
    return replace(history, absent=absent)


def _is_storable(name: Name, training: TrainingSet) -> bool:
    """False once a word that it took from the rows has left them, or has become a stop word."""
    tokenizer = training.vocabulary.tokenizer
    quoted = [*tokenizer.words(name.ours), *name.quoted_words]
    has_stop_word = any(map(tokenizer.is_unwanted, tokenizer.words(name.text)))
    return all(map(training.has_word, quoted)) and not has_stop_word


def _texts_to_read(labels: Labels, letters: NDArray[np.integer]) -> Labels:
    """The first ones, as many as there is time for, and a few of every subtopic."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), int)
    ranks[order] = np.arange(len(order)) - labels[order].searchsorted(labels[order])
    return np.flatnonzero((labels >= 0) & ((letters.cumsum() <= ALL_LETTERS) | (ranks < FEWEST_READ)))


def _openings(texts: pa.Array) -> pa.Array:
    cut = without_cut_end(pc.utf8_slice_codeunits(texts, 0, READ_LETTERS))
    return pc.if_else(pc.greater(pc.utf8_length(texts), READ_LETTERS), cut, texts)
