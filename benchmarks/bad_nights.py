"""Whether a bad night does lasting harm, with no JVM: FILE [K]

A fit on up to 8,000 rows, the bad night, and the first night's rows again.
"""

import sys
from pathlib import Path

import numpy as np
from labelled import assigned, fitted, print_header, print_row, read

ROWS, TINY, FLOOD = 8000, 40, 20_000
SPAM = "Buy cheap watches now at our online store"


def bad_nights(texts, ids):
    words = sorted({word for text in texts for word in text.split() if word.isalpha()})
    spam = np.random.default_rng(0).choice(words, (FLOOD, 2))
    return {
        "normal": texts,
        "one topic missing": texts[ids != 3],
        "a quarter of the topics": texts[ids % 4 == 0],
        f"{TINY} rows": texts[:TINY],
        "one row": texts[:1],
        "a flood of one text": np.r_[texts, np.full(FLOOD, SPAM, object)],
        "a flood of near copies": np.r_[texts, np.array([f"{SPAM} {a} {b}" for a, b in spam], object)],
    }


if __name__ == "__main__":
    texts = np.random.default_rng(0).permutation(read(Path(sys.argv[1]))[0])[:ROWS]
    k = int(sys.argv[2]) if sys.argv[2:] else None
    first = fitted(texts, k=k)
    ids, names = assigned(first, texts), {(topic.cluster_id, topic.name) for topic in first.topics}
    print_header(
        "Night",
        "Topics",
        "Its rows in their id",
        "Then: rows in their id",
        "Topics lost",
        "New",
        "Names kept",
    )
    for what, rows in bad_nights(texts, ids).items():
        bad = fitted(rows, first, k=k)
        after, own = fitted(texts, bad, k=k), np.intersect1d(rows, texts)
        had, has = ({topic.cluster_id for topic in each.topics} for each in (first, after))
        shares = (assigned(bad, own) == assigned(first, own)).mean(), (assigned(after, texts) == ids).mean()
        kept = len(names & {(topic.cluster_id, topic.name) for topic in after.topics})
        print_row(
            what,
            len(bad.topics),
            *(f"{each:.1%}" for each in shares),
            len(had - has),
            len(has - had),
            f"{kept} of {len(had)}",
        )
