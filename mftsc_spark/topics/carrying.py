"""The one way in which topics are carried to another night: as sums, over that night's terms."""

from collections.abc import Mapping

import numpy as np

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.matrices import Floats, Labels, label_count, scale_columns
from mftsc_spark.topics.classifier import Classifier, Likelihoods
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.themes import find_themes
from mftsc_spark.topics.tree import Level, Node, Sums, TopicTree


def tree_from(paths: Labels, sums: Sums, names: Mapping[int, Name], new_ids: NewIds) -> TopicTree:
    """From each subtopic's path and sums. A topic has its last subtopic's theme, or for -1 the nearest."""
    order = np.argsort(paths[:, Level.TOPIC], kind="stable")
    paths, sums = paths[order], sums.take(order)
    ids, parents = np.unique(paths[:, Level.TOPIC], return_inverse=True)
    had, totals = np.zeros(len(ids), np.intp), sums.added(parents)
    had[parents] = paths[:, Level.THEME]
    gram = Gram((totals.tfidf @ totals.tfidf.T).toarray().astype(float), totals.sizes.clip(1).astype(float))
    themes, merges = find_themes(gram, np.arange(len(ids)), had, None, is_fixed=True)
    theme_ids = np.full(label_count(themes), -1)
    np.maximum.at(theme_ids, themes, had)
    theme_ids = np.array([each if each >= 0 else new_ids() for each in theme_ids.tolist()])
    levels = [
        [(key, None) for key in theme_ids.tolist()],
        zip(ids.tolist(), theme_ids[themes].tolist(), strict=True),
        paths[:, [Level.SUBTOPIC, Level.TOPIC]].tolist(),
    ]
    nodes = [
        [Node(id=key, parent=parent, name=names.get(key, Name())) for key, parent in each] for each in levels
    ]
    return TopicTree(nodes, sums, merges)


def classifier_from(tree: TopicTree, vocabulary: Vocabulary, term_weights: Floats) -> Classifier:
    sums = tree.sums(Level.TOPIC)
    counts = scale_columns(sums.counts, np.r_[1, term_weights[1:]])
    likelihoods = Likelihoods.of(counts, sums.embeddings, vocabulary.count_weights * term_weights)
    return Classifier(likelihoods, vocabulary.is_known)
