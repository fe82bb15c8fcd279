import json
import random
import re

import pytest

from mftsc_spark.model import TopicModel
from mftsc_spark.topics.tree import Level

WAYS = {
    "contactless not working": [
        "my contactless is not working",
        "contactless is not working",
        "contactless isn't working",
    ],
    "charged twice": ["I was charged twice", "you charged twice for it", "why was I charged twice"],
    "someone using my card": ["someone is using my card", "I fear someone is using my card"],
    "top up": ["how do I top up", "I want to top up", "can I top-up"],
    "refund not received": ["the refund was not received", "my refund has not been received"],
}
OTHER_LANGUAGES = {
    "de": {
        "Drucker funktioniert nicht": "Der Drucker funktioniert nicht, und das ist {}",
        "falsche Rechnung": "Das ist eine falsche Rechnung, und sie ist {}",
    },
    "fr": {
        "erreur de l'application": "Il y a une erreur de l'application, et elle est {}",
        "colis perdu": "Il y a un colis perdu, et il est {}",
    },
    "zh": {"无法登录": "无法登录，{}", "快递丢失": "快递丢失，{}"},
    "ko": {"배송비 비싸요": "배송비가 비싸요. 배송비 {}", "쿠폰 오류": "쿠폰 오류가. 오류 {}"},
}


@pytest.fixture(scope="module")
def queries(synthetic):
    rng, noise = random.Random(0), synthetic.words("noise", 200)
    return [
        f"{rng.choice(ways)}, {' '.join(rng.sample(noise, 2))}" for ways in WAYS.values() for _ in range(40)
    ]


def names(model):
    return {topic.name for topic in model.topics}


def stored(model):
    return f"{json.dumps(model.stored.metadata, ensure_ascii=False)} {model.stored.table.to_pylist()}".lower()


def test_a_name_is_the_phrase_that_its_rows_use(queries, fitted):
    assert names(fitted(queries, k=5).model) == set(WAYS)


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_in_other_languages(synthetic, fitted, language):
    rng, noise, ways = random.Random(0), synthetic.words("noise", 200), OTHER_LANGUAGES[language]
    model = fitted([way.format(rng.choice(noise)) for way in ways.values() for _ in range(30)], k=2).model
    assert (model.record.languages, names(model)) == ([language], set(ways))


def test_korean_nouns_are_found_under_their_particles(fitted, ids_of, nmi):
    rng, nouns = random.Random(0), [["배송비", "요금"], ["쿠폰", "할인"], ["로그인", "비밀번호"]] * 100
    particles, ends = (
        ["", "도", "만", "까지", "부터", "에서"],
        ["별로예요", "이상해요", "아쉽네요", "문제입니다"],
    )
    texts = [
        " ".join(
            [
                *(noun + rng.choice(particles) for noun in rng.sample(pair, rng.randint(1, 2))),
                rng.choice(ends),
            ]
        )
        for pair in nouns
    ]
    model = fitted(texts, k=3).model
    assert nmi([pair[0] for pair in nouns], ids_of(model, texts)) > 0.99
    assert {frozenset(topic.terms[:2]) for topic in model.topics} == set(map(frozenset, nouns))
    assert all(name.count(noun) <= 1 for name in names(model) for pair in nouns[:3] for noun in pair)


def test_keywords_are_listed_where_no_phrase_speaks_for_a_topic(synthetic, fitted):
    rng = random.Random(0)
    texts = [" ".join(rng.sample(synthetic.words(topic, 30), 6)) for topic in "abc" * 100]
    for topic in fitted(texts, k=3).model.topics:
        keywords = topic.name.split(", ")
        assert len(keywords) == 3
        assert set(keywords) <= set(topic.terms)


def test_non_answers_are_named_for_what_they_are(synthetic, fitted):
    blank = ["No comment", "no comments", "Don't know", "Nothing to add", "No idea", "N/A"] * 20
    model = fitted(synthetic.corpus(dict.fromkeys("ab", 120), length=6)[0] + blank).model
    found = {part for row in model.assign(blank) if row.cluster_name for part in row.cluster_name.split(", ")}
    assert found
    assert found <= {text.lower() for text in blank}


def test_every_level_has_distinct_names_that_two_rows_write_and_that_do_not_dangle(fitted, tickets):
    def bare(text):
        return " " + " ".join(
            re.sub(r"\b(an?|the|is|are|was|were|am|been|being|has|have|had)\b", "", text.lower()).split()
        )

    texts = [row["text"] for row in tickets]
    tree = fitted(texts, k=12).model.tree
    for nodes in tree.levels:
        assert len({(node.parent, node.name.text) for node in nodes}) == len(nodes)
        for part in {part for node in nodes for part in node.name.text.split(", ")}:
            assert sum(bare(part) in bare(text) for text in texts) >= 2
            assert not re.search(r"\b(not|no|my|the|to|of|for|and|with|is)$", part)


def test_our_name_lasts_while_it_fits(queries, fitted):
    first = fitted(queries, k=5).model
    reworded = [text.replace("charged twice", "twice charged") for text in queries]
    assert "charged twice" not in names(fitted(reworded, k=5).model)
    assert names(fitted(reworded, first, k=5).model) == names(first)


def test_our_name_goes_when_few_of_the_rows_say_it_and_a_person_s_stays(queries, fitted, ids_of):
    first = fitted(queries, k=5).model
    (key,) = ids_of(first, ["charged twice"])
    drifted = [
        text if n % 20 == 0 else text.replace("charged twice", "charged extra")
        for n, text in enumerate(queries)
    ]
    assert fitted(drifted, first, k=5).model.tree.names[key].text == "charged extra"
    given = TopicModel.from_stored(first.rename(key, "Twice, oddly").stored)
    assert fitted(drifted, given, k=5, stop_words=["twice"]).model.tree.names[key].text == "Twice, oddly"


def test_a_name_goes_with_a_new_stop_word(queries, fitted):
    model = fitted(queries, fitted(queries, k=5).model, k=5, stop_words=["work", "twice"]).model
    assert not [name for name in model.tree.names.values() if re.search("work|twice", name.text)]
    assert {"top up", "refund not received"} <= names(model)


@pytest.mark.parametrize("stop_words", [[], ["Quenby"]])
def test_an_erased_word_leaves_the_next_model(queries, fitted, stop_words):
    first = fitted([text.replace("twice", "Quenby") for text in queries], k=5).model
    assert "charged Quenby" in names(first)
    for texts, k in ((queries, 5), ([text for text in queries if "twice" not in text], 4)):
        assert "quenb" not in stored(fitted(texts, first, k=k, stop_words=stop_words).model)


def test_a_topic_that_took_its_words_away_is_known_again(queries, fitted):
    first = fitted(queries, k=5).model
    without = fitted([text for text in queries if "twice" not in text], first, k=4).model
    back = fitted(queries, TopicModel.from_stored(without.stored), k=5).model
    assert set(back.tree.ids(Level.TOPIC)) == set(first.tree.ids(Level.TOPIC))
    assert [topic.name for topic in back.topics] == [topic.name for topic in first.topics]


def test_without_quotes_no_word_of_one_or_two_rows_is_stored(queries, fitted):
    rare = ["sunbeamish", "zorvikking", "zorvikked", "zorviks", "chargings", "ylmet-xandu"]
    texts = [f"{text} {rare[n // 2]}" if n < 2 * len(rare) else text for n, text in enumerate(queries)]
    quoting, unquoted = (fitted(texts, k=5, quotes=each).model for each in (True, False))
    assert "sunbeamish" in stored(quoting)
    assert not re.findall("sunbeam|zorvik|chargings|ylmet|xandu", stored(unquoted))
    assert names(unquoted) == set(WAYS)
