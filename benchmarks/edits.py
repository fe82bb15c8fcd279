"""Whether edits last, and how well five examples teach a class, with no JVM: FILE [K]

Four nights each replace a tenth of the rows. Then come two other values of k, and three bad nights.
"""

import sys
from pathlib import Path

import numpy as np
from labelled import assigned, fitted, print_header, print_row, read

NIGHTS, CLASSES, EXAMPLES, TINY = 4, 20, 5, 40


def lasting(texts, classes, k):
    size = len(texts) * 10 // (10 + NIGHTS)
    windows = [texts[night * (size // 10) :][:size] for night in range(NIGHTS + 1)]
    first = fitted(windows[0], k=k)
    stays, joins, junk, named, *others = sorted(first.topics, key=lambda topic: topic.cluster_id)[1:]
    whole = max(others, key=lambda topic: len(topic.subtopics))
    found = assigned(first, texts)
    taught = classes[found == others[-1 - (whole is others[-1])].cluster_id][0]
    model = (
        first.merge(stays.cluster_id, joins.cluster_id)
        .ignore(junk.cluster_id)
        .rename(named.cluster_id, "Ours")
        .split(whole.cluster_id)
        .teach("Taught", texts[classes == taught][:EXAMPLES])
    )
    before, parts = assigned(model, texts), [each.subtopic_id for each in whole.subtopics]
    was_ignored = assigned(model, texts, "status") == "ignored"

    def show(when, model):
        ids, names = assigned(model, texts), assigned(model, texts, "cluster_name")
        ignored = assigned(model, texts, "status") == "ignored"
        shares = [(ids == before)[np.isin(before, each)].mean() for each in (stays.cluster_id, parts)]
        shares += [(names == "Ours")[before == named.cluster_id].mean(), ignored[was_ignored].mean()]
        shares += [was_ignored[ignored].mean()]
        left = sum(topic.cluster_id in parts for topic in model.topics)
        f = f_measure(names == "Taught", classes == taught)
        print_row(when, *(f"{each:.0%}" for each in shares), f"{left} of {len(parts)}", f"{f:.2f}")

    print_header(
        "After",
        "Merged",
        "Split",
        "Renamed",
        "Ignored",
        "Ignored, and were before",
        "Parts left",
        "F of the taught",
    )
    for night, window in enumerate(windows[1:], 1):
        model = fitted(window, model, k=k)
        show(f"night {night}", model)
    last = windows[-1]
    for other in (2 * k, k // 2):
        show(f"k = {other}", fitted(last, model, k=other))
    edited = [each.cluster_id for each in (stays, joins, junk, named, whole)]
    for what, rows in (
        (f"{TINY} rows", last[:TINY]),
        ("a night with no edited topic", last[~np.isin(assigned(first, last), edited)]),
        ("a flood of one text", np.concatenate([last[:1000], last[:1].repeat(20_000)])),
    ):
        show(f"{what}, then a normal night", fitted(last, fitted(rows, model, k=k), k=k))


def teaching(texts, classes, k):
    first, random = fitted(texts, k=k), np.random.default_rng(0)
    before, scores = assigned(first, texts), []
    for chosen in random.permutation(sorted(set(classes)))[:CLASSES]:
        own = classes == chosen
        at_once = first.teach("Taught", random.choice(texts[own], EXAMPLES, replace=False))
        (key,) = at_once.guidance.own_ids
        found = [assigned(model, texts) for model in (at_once, fitted(texts, at_once, k=k))]
        best = max(f_measure(before == each, own) for each in set(before[own]))
        scores.append(
            [
                best,
                *(f_measure(ids == key, own) for ids in found),
                *((ids == before)[~own].mean() for ids in found),
            ]
        )
    best, at_once, later, *others = np.mean(scores, axis=0)
    print(f"F of {len(scores)} classes: untaught {best:.3f}, at once {at_once:.3f}, after a run {later:.3f}")
    for when, mean, least in zip(("at once", "after a run"), others, np.min(scores, axis=0)[3:], strict=True):
        print(f"Other rows that keep their topic {when}: mean {mean:.3f}, least {least:.3f}")


def f_measure(found, wanted):
    return 2 * (found & wanted).sum() / (found.sum() + wanted.sum())


if __name__ == "__main__":
    texts, classes = read(Path(sys.argv[1]))
    order, k = np.random.default_rng(0).permutation(len(texts)), int(sys.argv[2]) if sys.argv[2:] else 20
    lasting(texts[order], classes[order], k)
    teaching(texts, classes, k)
