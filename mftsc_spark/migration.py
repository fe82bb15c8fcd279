"""A model of format 1 in today's format. It places and scores every text as it did."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import branches
from mftsc_spark.matrices import groups_of, label_count, scale_rows
from mftsc_spark.model_format import Arrays, sparse_arrays, sparse_matrix
from mftsc_spark.report.branches import joined_name
from mftsc_spark.topics.known import digest
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.topic import Topic

type Description = dict[str, Any]


def from_format_1(
    description: Description, arrays: Arrays, first_id: int | None
) -> tuple[Description, Arrays]:
    """Subtopics get ids that last, from `first_id` if given, and the tree's top branches become themes.

    Format 1 kept no sums. A subtopic's centroid times its size stands in for those of its vectors.
    """
    new_ids, ids = NewIds(first_id or description["next_cluster_id"]), arrays["cluster_ids"].tolist()
    by_id, k = {each["cluster_id"]: Topic(**each) for each in description["clusters"]}, len(ids)
    topics = [by_id[each] for each in ids]
    numbers = dict(zip(ids, range(k), strict=True))
    merges = [
        (numbers.get(left, k - 1 - left), numbers.get(right, k - 1 - right))  # -1 - i stood for merge i
        for left, right in description["merges"]
    ]

    parents = np.repeat(ids, np.diff(arrays["subtopic_starts"])).tolist()
    described = {each.subtopic_id: each for topic in topics for each in topic.subtopics}
    subtopics = [
        {
            "id": new_ids(),
            "parent": parent,
            "name": {"text": described.get(number, by_id[parent]).name},
        }
        for number, parent in enumerate(parents)
    ]
    theme_of = branches(merges, min(round(math.sqrt(k)) + 1, (k + 1) // 2))
    themes = [
        {
            "id": new_ids(),
            "parent": None,
            "name": {"text": joined_name([topics[each] for each in members])},
        }
        for members in groups_of(theme_of, label_count(theme_of))
    ]
    for number, topic in enumerate(topics):
        parts = [each.but(subtopic_id=subtopics[each.subtopic_id]["id"]) for each in topic.subtopics]
        topics[number] = topic.but(subtopics=parts, theme_id=themes[theme_of[number]]["id"])

    sizes = np.array([described[n].size if n in described else 1 for n in range(len(parents))], np.float32)
    sums = scale_rows(sparse_matrix("subtopics", arrays, len(arrays["terms"])), sizes)
    bar, absent = (
        description["poor_fit"],
        [each for each in description["known_topics"] if each["absent_runs"]],
    )
    names = [(each.cluster_id, each.name, each.terms) for each in topics]
    names += [(each["cluster_id"], each["name"], list(each["signature"])) for each in absent]
    return description | {
        "tokenizer": description["tokenizer"]
        | {"dictionary": None, "cleaner": {}, "strips_particles": False},
        "tree": [
            themes,
            [{"id": t.cluster_id, "parent": t.theme_id, "name": {"text": t.name}} for t in topics],
            subtopics,
        ],
        "merges": merges,
        "belonging": {"power": 0, "no_topic": 0, "poor": bar, "sure": bar},
        "absent_topics": list(map(_absent, absent)),
        "guidance": {
            "edits": [{"id": key, "name": text} for key, text, terms in names if not _is_ours(text, terms)],
            "lineage": None,
        },
        "lessons": [],
        "heirs": [],
        "next_id": new_ids.next_id,
        "clusters": [topic.as_json() for topic in sorted(topics, key=lambda topic: topic.cluster_id)],
    }, arrays | {
        **sparse_arrays("lifts", csr_array(arrays["weights"])),
        "offsets": np.zeros(k, np.float32),
        "term_weights": np.ones(len(arrays["terms"]), np.float32),
        "sizes": sizes,
        **sparse_arrays("counts", csr_array(sums.shape, dtype=np.float32)),
        **sparse_arrays("tfidf", sums),
        "lessons.sizes": sizes[:0],
        **sparse_arrays("lessons.counts", sums[:0]),
        **sparse_arrays("lessons.tfidf", sums[:0]),
        "memory.paths": np.zeros((0, 3), int),
        "memory.sizes": sizes[:0],
        "memory.runs": np.zeros(0, int),
        "memory.digests": np.zeros(0, int),
        "memory.terms": np.zeros((0, 3), np.float32),
        **sparse_arrays("memory.counts", sums[:0]),
        **sparse_arrays("memory.tfidf", sums[:0]),
    }


def _is_ours(text: str, terms: list[str]) -> bool:
    """Format 1 did not say whose a name was. Ours were lists, or else made of the topic's terms."""
    return ", " in text or set(text.lower().split()) <= set(terms)


def _absent(topic: Description) -> Description:
    signature = {digest(term): weight for term, weight in topic["signature"].items()}
    return topic | {"name": {"text": topic["name"]}, "signature": signature}
