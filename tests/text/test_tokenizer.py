import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.snowball import SnowballStemmer

from mftsc_spark.errors import UserError
from mftsc_spark.text.tokenizer import Tokenizer


def bags(texts, **options):
    found = Tokenizer(**options).tokenize(pa.array(texts, pa.binary())).count()
    rows = found.counts.toarray()
    return [
        {term: count for term, count in zip(found.terms, row.tolist(), strict=True) if count} for row in rows
    ]


def terms(text, **options):
    return set(bags([text], **options)[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Printers are printing, printed!", {"printer", "print"}),
        ("C++, C# and mp3 over IPv6", {"c++", "c#", "mp3", "ipv6"}),
        ("fine-tuned in 2024 for $3.50 on the 3rd", {"fine-tune"}),
        ("see https://example.com/a?b=1 or www.example.org/help", {"see"}),
        ("mail Some.One+x@example.co.uk, call +1 (555) 010-4477", {"mail", "call"}),
        ("ticket INC0012345 at 9f86d081884c7d659a2f", {"ticket"}),
        ('<div class="note"><style>p {color: red}</style>toner&nbsp;low</div>', {"toner", "low"}),
        ("> router slow", {"router", "slow"}),
        ("mass < limit and speed > bound", {"mass", "limit", "speed", "bound"}),
        ("x" * 65 + " toner", {"toner"}),
        ("请联系a@example.com北京大学的学生", {"联系", "北京大学", "学生"}),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("unit", "expected"), [("a.", set()), ("a@", set()), ("toner,", {"toner"}), ("北京", {"北京"})]
)
def test_a_huge_run_without_spaces(unit, expected):
    assert terms(unit * 20_000) == expected


def test_japanese_is_segmented():
    assert {"東京", "携帯", "電話"} <= terms("東京で新しい携帯電話を買いました")


def test_equivalent_spellings_are_one_term_and_accents_survive():
    assert bags(["café cafe\u0301 CAFÉ ｃａｆé caf\u00adé caf&eacute; cafe"]) == [{"café": 6, "cafe": 1}]


def test_a_stop_word_goes_in_all_its_inflections():
    assert terms("Printing printed prints print-out toner", stop_words=("printed",)) == {"toner"}


def test_null_and_invalid_text_give_empty_rows():
    assert bags([None, b"\xff toner", b"toner"]) == [{}, {}, {"toner": 1}]


def test_an_arabic_word_has_one_stem_whatever_came_before():
    words = ["والمكتبات", "يكتبون", "بالمدرسة", "فسيكتبونها", "الكتاب"]
    expected = [SnowballStemmer("arabic").stem(word) for word in words]
    assert [term for (term,) in bags(words, languages=("ar",))] == expected


def test_each_text_of_a_mixed_corpus_is_read_in_its_own_language():
    english, german = (
        "The war is over and they are in the houses",
        "Die Kinder sind mit dem Hund in den Häusern",
    )
    tokenizer = Tokenizer.for_corpus(pa.array([english, english + " now", german]), None, ())
    assert tokenizer.languages == ("en", "de")
    assert bags([english, german], languages=tokenizer.languages) == [
        {"war": 1, "hous": 1},
        {"kind": 1, "hund": 1, "haus": 1},
    ]


def test_a_language_can_be_named():
    assert Tokenizer.for_corpus(pa.array(["the cat is on the mat"]), "German", ()).languages == ("de",)
    with pytest.raises(UserError, match="--language is 'xx'"):
        Tokenizer.for_corpus(pa.array(["cat"]), "xx", ())


PIECES = [
    "toner",
    "Die",
    "und",
    "the",
    "> ",
    "\n",
    " ",
    "<b>",
    "--",
    "é",
    "北京",
    "a@b.c",
    "-",
    "from:",
    "regards",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join), max_size=6)
)
def test_a_row_does_not_depend_on_its_batch(texts):
    options = {"languages": ("en", "de"), "detailed": True}
    assert bags(texts, **options) == [bags([text], **options)[0] for text in texts]
