"""Rows that get no topic, and rows that get several, with no JVM: FILE OTHER_FILE...

A model is fitted with no k on five sixths of FILE. The other files are about other things.
"""

import sys
from pathlib import Path

import numpy as np
from labelled import assigned, fitted, print_header, print_row, read

JOINED, TOP = 3000, 3

if __name__ == "__main__":
    texts = read(Path(sys.argv[1]))[0]
    seen, unseen = np.split(texts, [len(texts) * 5 // 6])
    model = fitted(seen)

    print_header("Rows", "`no_topic`", "No topic for any reason", "Score 0.5 or more")
    others = {Path(path).stem: read(Path(path))[0] for path in sys.argv[2:]}
    for name, rows in {"Fitted on": seen, "Held out": unseen, **others}.items():
        found = model.assign(rows.tolist())
        marks = [(row.status == "no_topic", row.cluster_id is None, (row.score or 0) >= 0.5) for row in found]
        print_row(name, *(f"{share:.1%}" for share in np.mean(marks, axis=0)))

    topics, random = assigned(model, texts), np.random.default_rng(0)
    triples = [
        rows
        for rows in random.integers(len(texts), size=(JOINED, TOP))
        if len(set(topics[rows]) - {-1}) == TOP
    ]
    joined = model.assign([" ".join(texts[rows]) for rows in triples], top=TOP)
    held = [
        len({each["cluster_id"] for each in row.topics or []} & set(topics[rows])) / TOP
        for row, rows in zip(joined, triples, strict=True)
    ]
    single = [len(row.topics or []) == 1 for row in model.assign(texts.tolist(), top=TOP)]
    print(f"--top {TOP} holds {np.mean(held):.1%} of the topics of {TOP} rows joined.")
    print(f"It gives {np.mean(single):.1%} of single rows one topic.")
