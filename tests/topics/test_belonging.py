import numpy as np
import pytest

SIZES = dict.fromkeys("abcde", 400)


@pytest.fixture(scope="module")
def model(synthetic, fitted):
    return fitted(synthetic.corpus(SIZES, length=8)[0], k=5).model


def test_unseen_rows_of_the_corpus_keep_a_topic_and_fit_as_expected(synthetic, model):
    rows = model.assign(synthetic.corpus(SIZES, seed=1, length=8)[0])
    assert np.mean([row.status == "no_topic" for row in rows]) <= 0.01
    assert np.mean([not row.score for row in rows]) == pytest.approx(
        model.record.expected_poor_fit_share, abs=0.02
    )
    assert np.mean([(row.score or 0) >= 0.5 for row in rows]) > 0.8


def test_a_known_word_among_strange_ones_gets_no_topic_unless_one_is_demanded(synthetic, model):
    strange = synthetic.words("strange", 200)
    texts = [" ".join([word, *strange[at : at + 4]]) for at, word in enumerate(synthetic.words("a", 40))]
    assert {(row.status, row.cluster_id) for row in model.assign(texts)} == {("no_topic", None)}
    (home,) = model.assign([" ".join(synthetic.words("a", 8))])
    placed = model.assign(texts, abstain=False)
    assert {(row.status, row.cluster_name, row.score) for row in placed} == {
        ("assigned", home.cluster_name, 0)
    }


def test_a_score_falls_as_a_text_strays(synthetic, model):
    own, strange = synthetic.words("a", 6), synthetic.words("strange", 12)
    scores = [
        row.score for row in model.assign([" ".join(own + strange[:n]) for n in range(12)], abstain=False)
    ]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0.9 and scores[-1] == 0 and any(0 < score < 0.7 for score in scores)
