import random
import re

import pyarrow as pa
import pytest

from mftsc_spark.text.tokenizer import Tokenizer

FLAGS = "\n".join(f"exp{letter}on:{n}" for n, letter in enumerate("abcdef"))
FRAMES = "\n".join(f"    at com.shop.Cart{letter}.add(Cart.java:12)" for letter in "abcde")
NOTICE = (
    "Confidential and intended solely for the addressee. If you are not the intended recipient,\n"
    "any disclosure is prohibited: please notify the sender."
)
NOT_SAID = [
    "From: a@example.com\nTo: b@example.com\nDate: Monday\n",
    "From: desk\nSent: Monday",
    "Received: from a\n by b\nTo: b@example.com\nContent-Type: text/plain",
    "From: Zorvik Qa <a@example.com>",
    "-----Original Message-----",
    "---------- Forwarded message ---------",
    "On Monday, someone wrote:\n> the router is slow",
    "On 3 May 2026 at 10:15, Zorvik Qa <a@example.com> wrote:",
    "--",
    "Kind regards,\nZorvik Qa\nService Desk",
    "Sent from my Samsung Galaxy",
    "Get Outlook for iOS",
    "© 2021 Zorvik and Ylmet. All rights reserved.",
    '!Screenshot 2026-01-02 at 10.15.11.png|width=300,height=200,alt="shot.png"!',
    "![diagram](https://example.com/a.png) [cid:logo] [~zorvik]",
    f"<details><summary>Flags</summary>\n\n```\n{FLAGS}\n```\n</details>",
    FLAGS,
    FRAMES,
    "<!-- describe the bug -->",
    "<style>p {color: red}</style>",
    "XXXX XX/XX/XXXX",
    NOTICE,
]


def own(text):
    return re.findall(r"[^\W\d]+", Tokenizer().own_words(pa.array([text]))[0].as_py())


@pytest.mark.parametrize("noise", NOT_SAID)
def test_what_nobody_said_goes_and_what_is_around_it_stays(noise):
    assert own(f"toner low\n\n{noise}\n\nplease send more") == ["toner", "low", "please", "send", "more"]


@pytest.mark.parametrize("seed", range(5))
def test_no_mix_of_boilerplate_takes_a_writer_s_words(seed):
    rng, said = random.Random(seed), [f"the {word} is broken" for word in ("fan", "lid", "tray", "plug")]
    parts = rng.sample(NOT_SAID, 12)
    for sentence in said:
        parts.insert(rng.randrange(len(parts) + 1), sentence)
    assert sorted(own("\n\n".join(parts))) == sorted(" ".join(said).split())


@pytest.mark.parametrize(
    "text",
    [
        "Booking change\nFrom: London\nTo: Paris\nDate: Monday\nPlease refund my flight",
        "Hi team\n--\nPrinter Broken\non the second floor",
        "The parcel is late\nSent from my account but never arrived",
        "Nothing prints, and the technician wrote:\nreplace the drum",
        "On 3 May I complained, and your agent wrote:\nwait a week",
        "Subject: parcel\nFrom: London\nTo: Paris\nReceived: damaged\nSent: Monday",
        "Waiting\n> 5 days for a refund",
        "It never reached the intended recipient: an error, so please notify the sender",
        "It crashes with\n```\nNullPointerException\n```",
        "Spring @Autowired not working",
        "> only a quote",
    ],
)
def test_a_writer_s_words_stay(text):
    assert own(text) == re.findall(r"[^\W\d]+", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Subject: help\nFrom: a@example.com\nTo: b@example.com\n\ntoner low", "help toner low"),
        ("[28/01/26, 3:05:07 PM] Zorvik Qa: toner low", "toner low"),
        ("1/28/26, 15:05 - zorvik: toner low", "toner low"),
        ("Zorvik Qa (3:05 PM): toner low", "toner low"),
        (f"crash\n```\n{FLAGS}\nthe connection was refused\n```", "crash the connection was refused"),
        (f"crash\n```\n{FRAMES}\nValueError: bad shape\n```", "crash ValueError bad shape"),
    ],
)
def test_only_the_frame_of_a_message_goes(text, expected):
    assert own(text) == expected.split()


@pytest.mark.parametrize(
    "unit",
    [
        "<!-- <b> ",
        "<script <b> ",
        "<script <style></style> ",
        "!a [cid: {code ",
        "password:",
        "a.",
        "1 ",
        "From: a\n",
    ],
)
def test_an_opening_that_never_closes_takes_nothing(unit):
    """At this length, a quadratic rule would not finish."""
    assert own(f"toner {unit * (1_000_000 // len(unit))}\n\nlow, says the drum")[-3:] == [
        "says",
        "the",
        "drum",
    ]


def test_without_cleaning_only_secrets_go():
    text = "From: a@example.com\nSubject: help\n> toner\nSent from my iPhone"
    assert Tokenizer(cleaner=None).own_words(pa.array([text]))[0].as_py() == text.replace(
        "a@example.com", "\ufdd0"
    )
