"""A model of format 1 in today's format. It places and scores every text as it did."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import branches
from mftsc_spark.features.matrices import groups_of, scale_rows
from mftsc_spark.model_format import Arrays, sparse_arrays, sparse_matrix
from mftsc_spark.report.branches import joined_name
from mftsc_spark.topics.known import digest
from mftsc_spark.topics.name import PERSON, US
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.topic import Topic

Description = dict[str, Any]


def from_format_1(
    description: Description, arrays: Arrays, new_ids: NewIds | None
) -> tuple[Description, Arrays]:
    """Subtopics get ids that last, and the top branches of the tree become themes.

    Format 1 kept no sums, so a subtopic's centroid times its size stands in for them.
    """
    new_ids, ids = new_ids or NewIds(description["next_cluster_id"]), arrays["cluster_ids"].tolist()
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
            "id": new_ids.for_other(),
            "parent": parent,
            "name": {"text": described.get(number, by_id[parent]).name},
        }
        for number, parent in enumerate(parents)
    ]
    theme_of = branches(merges, min(round(math.sqrt(k)) + 1, (k + 1) // 2))
    themes = [
        {
            "id": new_ids.for_other(),
            "parent": None,
            "name": {"text": joined_name([topics[each] for each in members])},
        }
        for members in groups_of(theme_of, theme_of.max() + 1)
    ]
    for number, topic in enumerate(topics):
        parts = [each.but(subtopic_id=subtopics[each.subtopic_id]["id"]) for each in topic.subtopics]
        topics[number] = topic.but(subtopics=parts, theme_id=themes[theme_of[number]]["id"])

    sizes = np.array([described[n].size if n in described else 1 for n in range(len(parents))], np.float32)
    sums = scale_rows(sparse_matrix("subtopics", arrays, len(arrays["terms"])), sizes)
    bar = description["poor_fit"]
    return description | {
        "tokenizer": description["tokenizer"]
        | {"dictionary": None, "cleaner": {}, "strips_particles": False},
        "tree": [
            themes,
            [{"id": t.cluster_id, "parent": t.theme_id, "name": _name(t.name, t.terms)} for t in topics],
            subtopics,
        ],
        "merges": merges,
        "belonging": {"power": 0, "no_topic": 0, "poor": bar, "sure": bar},
        "absent_topics": [_absent(topic) for topic in description["known_topics"] if topic["absent_runs"]],
        "next_id": new_ids.next_id,
        "clusters": [topic.as_json() for topic in sorted(topics, key=lambda topic: topic.cluster_id)],
    }, arrays | {
        **sparse_arrays("lifts", csr_array(arrays["weights"])),
        "offsets": np.zeros(k, np.float32),
        "term_weights": np.ones(len(arrays["terms"]), np.float32),
        "sizes": sizes,
        **sparse_arrays("counts", sums),
        **sparse_arrays("tfidf", sums),
    }


def _name(text: str, terms: list[str]) -> Description:
    """Format 1 did not say whose a name was. Ours were lists, or else made of the topic's terms."""
    is_ours = ", " in text or set(text.lower().split()) <= set(terms)
    return {"text": text, "author": US if is_ours else PERSON}


def _absent(topic: Description) -> Description:
    signature = {digest(term): weight for term, weight in topic["signature"].items()}
    return topic | {"name": _name(topic["name"], list(topic["signature"])), "signature": signature}
