import random

import numpy as np
import pytest

from mftsc_spark import UserError


@pytest.fixture(scope="module")
def corpus(synthetic):
    return synthetic.corpus(dict.fromkeys("abcdef", 150), length=16, own=0.7)[0]


@pytest.fixture(scope="module")
def model(fitted, corpus):
    return fitted(corpus, k=6).model


@pytest.mark.parametrize("joined", [1, 2, 3])
def test_a_text_gets_the_topics_of_its_parts_and_no_others(model, corpus, ids_of, joined):
    rng, home = random.Random(0), dict(zip(corpus, ids_of(model, corpus), strict=True))
    parts = [rng.sample(corpus, joined) for _ in range(300)]
    parts = [each for each in parts if len({home[text] for text in each} - {None}) == joined]
    rows = model.assign([" ".join(each) for each in parts], top=4)
    found = [{topic["cluster_id"] for topic in row.topics} for row in rows]
    assert (
        np.mean([got == {home[text] for text in each} for got, each in zip(found, parts, strict=True)]) > 0.9
    )
    for row in rows:
        shares = [topic["share"] for topic in row.topics]
        assert row.topics[0]["cluster_id"] == row.cluster_id
        assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1, abs=0.002)


def test_shares_follow_the_words_and_top_bounds_the_list(model, synthetic):
    text = " ".join(synthetic.words("a", 30) + synthetic.words("b", 20) + synthetic.words("c", 10))
    shares = [[topic["share"] for topic in model.assign([text], top=top)[0].topics] for top in (1, 2, 10)]
    assert list(map(len, shares)) == [1, 2, 3]
    assert shares[2] == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=0.04)
    with pytest.raises(UserError, match="top is 0"):
        model.assign([text], top=0)
