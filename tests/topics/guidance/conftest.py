import pytest


@pytest.fixture(scope="package")
def corpus(synthetic):
    """Five topics, of which "pq" is two subjects that share most of their words."""
    texts, classes = synthetic.corpus(dict.fromkeys(["a", "b", "c", "d"], 80) | {"pq": 160}, own=0.6)
    parts = {name: " ".join(synthetic.words(name, 6)) for name in "pq"}
    classes = ["pq"[n % 2] if name == "pq" else name for n, name in enumerate(classes)]
    return [f"{text} {parts.get(name, '')}" for text, name in zip(texts, classes, strict=True)], classes


@pytest.fixture(scope="package")
def model(fitted, corpus):
    return fitted(corpus[0], k=5).model


@pytest.fixture(scope="package")
def texts_of(corpus):
    return lambda names: [text for text, name in zip(*corpus, strict=True) if name in names]


@pytest.fixture(scope="package")
def key(model, texts_of):
    """The id of each class: a topic's, or for p and q a subtopic's."""
    rows = {name: model.assign(texts_of(name)[:1])[0] for name in "abcdpq"}
    ids = {name: row.subtopic_id if name in "pq" else row.cluster_id for name, row in rows.items()}
    return ids | {"pq": rows["p"].cluster_id}
