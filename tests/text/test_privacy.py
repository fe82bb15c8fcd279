import random
import re

import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings, strategies

from mftsc_spark.text import privacy
from mftsc_spark.text.patterns import Matches, matches
from mftsc_spark.text.privacy import masked, redacted
from tests.planted import plant


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write to a.b@example.com.", "write to [email]."),
        ("请联系a@example.com北京", "请联系[email]北京"),
        ("call +44 (0)20 7946 0000 or 555-0100", "call [number] or [number]"),
        ("card 4012_8888_8888_1881, ticket INC0012345", "card [number], ticket [number]"),
        ("pay GB82 WEST 1234 5698 7654 32 now", "pay [number] now"),
        ("ipv6 10.20.30.40 3d", "ipv6 [number] 3d"),
        ("password: sunshine then it fails", "password: [secret] then it fails"),
        ("<password>sunshine</password> x", "<password>[secret] x"),
        ("secret=sunshine, token abcdefghijklmnopq", "secret=[secret] token [secret]"),
        (
            "see https://example.com/in?code=abc or https://example.com/help",
            "see https://example.com/[secret] or https://example.com/help",
        ),
        ("zorvik at example dot com", "[email]"),
        ("my PIN is 4711.", "my PIN is [secret]."),
        ("id 123e4567-e89b-12d3-a456-426614174000 failed", "id [secret] failed"),
    ],
)
def test_masking(text, expected):
    assert redacted(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "on 2026-01-31 it cost 250, and on 31/01/26 it was 3,301,000",
        "Forgot password: cannot log in. Password: expired. My password is wrong",
        "the key point: token limits, and a primary key userId",
        "getElementsByTagName NSMutableAttributedString Donaudampfschifffahrtsgesellschaft",
        "recall@10 of state-of-the-art sk-learn on x86_64-linux-gnu",
    ],
)
def test_ordinary_words_stay(text):
    assert redacted(text) == text


@pytest.mark.parametrize("seed", range(40))
def test_no_part_of_a_planted_secret_is_left(seed):
    texts, parts = plant(random.Random(seed), ["the toner is low again"] * 60)
    left = masked(pa.array(texts)).to_pylist()
    assert not [(text, part) for text in left for part in parts if part in text.lower()]
    assert all(word in text for text in left for word in ("toner", "low", "again"))


@pytest.mark.parametrize(
    ("letters", "mark"),
    [
        ("aaaaaaaB7-_", privacy.SECRET),
        ("aaaB777777 -(+.", privacy.NUMBER),
        ("aaaaaaaaaaB77٣ ", privacy.SECRET),
        ("7777a -−/)(é", privacy.NUMBER),
    ],
)
def test_ids_are_masked_in_stretches_as_they_would_be_in_whole_texts(letters, mark):
    draw = random.Random(0)
    texts = pa.array("".join(draw.choices(letters, k=draw.randint(0, 60))) for _ in range(5000))
    expected = privacy._without_ids(texts)
    assert mark in expected.to_pylist()
    stretches = Matches.of(texts, privacy._STRETCH)
    assert stretches.replaced(privacy._without_ids(stretches.found)) == expected


@pytest.mark.parametrize("rule", privacy._BY_SHAPE + privacy._BY_LABEL)
@settings(max_examples=60, derandomize=True, deadline=None, phases=[Phase.generate])
@given(data=strategies.data())
def test_the_cues_miss_nothing_that_a_rule_matches(rule, data):
    found = data.draw(strategies.from_regex(re.compile(rule.pattern, re.ASCII), fullmatch=True))
    texts = pa.array([found])
    cue = privacy._ANY_SHAPE if rule in privacy._BY_SHAPE else privacy._ANY_LABEL
    assert matches(texts, cue) >= matches(texts, rule.pattern)
