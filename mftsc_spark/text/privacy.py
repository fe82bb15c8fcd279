"""Masking: keys, passwords, email addresses and long numbers give way to marks, which are not words."""

import re
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.text.languages import stop_words
from mftsc_spark.text.patterns import Matches, Rule, apply_rules, where_found
from mftsc_spark.text.words import MAX_DIGITS, plain_text

EMAIL, NUMBER, SECRET = "\ufdd0", "\ufdd1", "\ufdd2"  # noncharacters, so no writer's
_PLACEHOLDERS = {EMAIL: "[email]", NUMBER: "[number]", SECRET: "[secret]"}
SHORTEST_KEY, LONGEST_WORD = 16, 40  # letters
ERROR_LETTERS = 200
RANDOM_JOINTS = 4  # getElementsByTagName has two

# Full-width letters, invisible characters and entities, which would hide a secret from the other rules.
_DISGUISE = (
    "[\xa0\xad\u2009\u200b-\u200f\u202f\u2060\ufeff０-９Ａ-Ｚａ-ｚ＠．＿－＝]+"
    "|&(?:#0*(?:4[56]|64|160)|#[xX]0*(?:2[deDE]|40)|commat|period|nbsp);"
)
_TYPED = "[!-~¡-ԯ€]"  # in a password or an address; Chinese may follow one with no space

_KEY_BLOCK = (
    r"-----BEGIN [A-Z ]+-----(?:\s|\\[rn]|[A-Za-z-]+: \S+|[A-Za-z0-9+/=]{16,})*"
    r"(?:(?:[A-Za-z0-9+/=]+(?:\s|\\[rn])*){0,2}-----END [A-Z ]+-----)?"
)
_KEY_PREFIXES = {  # that services give theirs, and what must follow
    "(?:gh[pousr]|github_pat|[spr]k_(?:live|test)|whsec|shp(?:at|ss|ca|pa)|dop_v1)_": r"\w{8}",
    "(?:npm|hf)_": "[A-Za-z0-9]{16}",
    "sk-": r"(?:[\w-]*-)?[A-Za-z0-9]{16}",
    r"(?:glpat-|xox[a-z]-|xapp-|SG\.|ya29\.|AIza|eyJ)": r"[\w-]{10}",
}
_ISSUED_KEY = (
    rf"\b(?:{'|'.join(map(''.join, _KEY_PREFIXES.items()))})(?:[.+/]?[\w=-])*|A[KS]IA[A-Z0-9]{{16}}\w*"
)
_IN_KEY, _JOINT = r"[\w+/=-]", r"(?:[a-z][A-Z]|[a-zA-Z]\d|\d[a-zA-Z])"
_MIXED_RUN = rf"{_IN_KEY}*(?:(?:{_JOINT}|\w{{20}}){_IN_KEY}*){{2}}"
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")

_HOST, _HOST_END = r"[\wÀ-ԯ-]+", r"(?:[A-Za-zÀ-ԯ][\wÀ-ԯ-]*|\d+\.\d+\.\d+)"  # not "recall@10"
_AT, _SPELLED_AT = r"\\?@|%(?:25)?40|\\u0040", r"[\[({](?i:at)[\])}]"
ADDRESS = (
    r"(?:[\w.%+'!=À-ԯ-]+|\"[\w. ]+\")"
    rf"(?:(?:{_AT})(?:{_HOST}(?:\.|%2[eE]))*{_HOST_END}"
    rf"| ?{_SPELLED_AT} ?{_HOST}(?:(?:\.| ?[\[({{](?i:dot)[\])}}] ?){_HOST})+"
    rf"| at {_HOST} dot (?:{_HOST} dot )*[a-z]{{2,3}}\b)"
)

_PASSWORD = (
    r"(?i:pass(?:word|wd|phrase|code|wort)|pwd|kennwort|wachtwoord|mot de passe|contraseña|senha|hasło"
    r"|lösenord|пароль|密码|密碼|パスワード|비밀번호|(?:api|access|secret|account|license|licence)[ _-]?key"
    r"|(?:client|api|app)[ _-]?secret|(?:api|access|auth|refresh)[ _-]?token|_(?:token|secret|pass)|\bpw)"
)
_CREDENTIAL = r"(?i:secret|token|bearer|credentials?|key|\b(?:pass|sig|basic))"
_SHORT_CODE = r"(?i:\b(?:pin|cvv|cvc|otp)(?: code| number)?|passcode|password|(?:security|verification) code)"
_SIGN = r"(?:[ \t*\"'`\\]|</?\w+>){0,4}(?:=>|[:=：])(?:\*+ |</?\w+>|\s){0,8}"
_LEADS_TO = r"(?:[ \t]+(?i:(?:is|was|to|now|been|set|reset|changed|ist|lautet|est|es|-):?[ \t]+)*|[是为は])"
_QUOTED = r"\\?\"[^\"\n]+\"|'[^'\n]+'"
_PASSWORD_LABEL = (
    rf"(?:{_PASSWORD}{_SIGN})+|<{_PASSWORD}>|--{_PASSWORD} |(?i:authorization: \w+ |(?:secret|token)=)"
)
_SAID_OF_PASSWORDS = re.compile("reset|expir|forg[oe]t|chang|lock|incorrect|invalid|wrong|requir|need|help")

_DIGIT, _BETWEEN = "[0-9٠-٩۰-۹०-९]", r"[\s()._/‐-―−-]{0,3}"
_IBAN = r"\b[A-Z]{2}\d\d ?[A-Z0-9]{4}(?: ?\d{4}){2}(?: ?\d{1,4}| [A-Z]\d{3})*\b"
_DIGITS = rf"[A-Za-z]*\+?\(?{_DIGIT}(?:{_BETWEEN}{_DIGIT}){{{MAX_DIGITS},}}[A-Za-z0-9]*"
_AROUND = rf"(?:{_IN_KEY}|{_DIGIT}|\()*"
_STRETCH = (  # holds the whole of any random run or long number that it touches
    rf"{_AROUND}(?:{_IN_KEY}{{{SHORTEST_KEY}}}|{_DIGIT}(?:{_BETWEEN}{_DIGIT}){{{MAX_DIGITS}}})"
    rf"{_AROUND}(?:{_BETWEEN}{_DIGIT}{_AROUND})*"
)
_DATE = re.compile(
    r"\(?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./-]\d\d?[./-]\d{4}|[0-3]?\d[./][0-3]?\d[./]\d\d"
    r"|(?:19|20)\d\d[-–/](?:19|20)?\d\d)(?:[ T]\d\d?)?"
)
_WORD_WITH_DIGITS = re.compile(r"(^[A-Za-z]+\d{1,3}\s|\s\d{1,3}[A-Za-z]+$)")


def masked(texts: pa.Array) -> pa.Array:
    texts = where_found(texts, f"{_DISGUISE}|{_ANY_LABEL}|{_ANY_SHAPE}", _without_secrets)
    # In some corpora every text has an id or a number, which should not cost it a scan for each other shape.
    stretches = Matches.of(texts, _STRETCH)
    return stretches.replaced(_without_ids(stretches.found))


def with_placeholders(text: str) -> str:
    """A masked text as people read it."""
    return text.translate(str.maketrans(_PLACEHOLDERS))


def with_marks(text: str) -> str:
    """The inverse of `with_placeholders`."""
    for mark, placeholder in _PLACEHOLDERS.items():
        text = text.replace(placeholder, mark)
    return text


def redacted(text: str) -> str:
    return with_placeholders(masked(pa.array([text]))[0].as_py())


def told(error: Exception) -> str:
    """A service's message may repeat the key that it was sent."""
    return redacted(f"{type(error).__name__}: {error}".encode(errors="replace").decode())[:ERROR_LETTERS]


def without_cut_end(texts: pa.Array) -> pa.Array:
    """For texts that had to be cut unmasked: the start of a secret may not look like one."""
    return pc.replace_substring_regex(texts, rf"[\d\s().-]*{_TYPED}*$", "")


def _without_secrets(texts: pa.Array) -> pa.Array:
    texts = apply_rules(texts, [Rule(_DISGUISE, plain_text), *_BY_LABEL], cue=f"{_DISGUISE}|{_ANY_LABEL}")
    return apply_rules(texts, _BY_SHAPE)


def _without_ids(texts: pa.Array) -> pa.Array:
    return Rule(_DIGITS, _long_number)(Rule(_MIXED_RUN, _random_run)(texts))


def _unlike_a_word(oddity: str, rest: int) -> str:
    """Typed characters with an oddity among at least `rest` others."""
    places = (f"{_TYPED}{{{before},}}(?:{oddity}){_TYPED}{{{rest - before},}}" for before in range(rest + 1))
    return f"(?:{'|'.join(places)})"


def _after_password_label(found: str) -> str:
    """Whatever follows "password:" is one, unless a sentence goes on."""
    _, label, value = re.split(f"({_PASSWORD_LABEL})", found, maxsplit=1)
    word = value.rstrip(".,;!?").lower()
    is_prose = word in stop_words("en") or (word.isalpha() and _SAID_OF_PASSWORDS.match(word))
    return found if is_prose or not value else label + SECRET


def _random_run(run: str) -> str:
    """Keys change between capitals, small letters and digits far more often than identifiers do."""
    if len(run) < SHORTEST_KEY:
        return run
    longest = max(re.split(r"[\W_]", run), key=len)
    if len(longest) >= (LONGEST_WORD if longest.isalpha() else LONGEST_WORD / 2):
        return SECRET
    joints = [(a[0], b[0]) for a, b in pairwise(_SEGMENT.finditer(run)) if a.end() == b.start()]
    odd_joints = sum(any(len(part) < 3 or part.isdigit() for part in joint) for joint in joints)
    return SECRET if odd_joints >= RANDOM_JOINTS else run


def _long_number(found: str) -> str:
    """Dates stay, and so do words such as ipv6 and 3d on either side."""
    return "".join(
        NUMBER if sum(map(str.isdigit, part)) > MAX_DIGITS and not _DATE.fullmatch(part) else part
        for part in _WORD_WITH_DIGITS.split(found)
    )


_WITH_DIGITS = r"[A-Za-z]\d|\d[A-Za-z]"
_LONG = rf"\w{{{SHORTEST_KEY}}}{_TYPED}*"
_ODD = _unlike_a_word(rf"{_WITH_DIGITS}|\d\d|[a-z][A-Z]|\w[!@#$%^&*+_]\w", 4)
# The rules below are too many for one scan. All that they match has one of these cues.
_ANY_SHAPE = (
    rf"https?://|{_AT}|{_SPELLED_AT}| dot |\b(?:{'|'.join(_KEY_PREFIXES)})|A[KS]IA|\d{{4}}[ ,]?\d{{4}}"
)
_ANY_LABEL = (
    rf"{_PASSWORD}|{_SHORT_CODE}|{_CREDENTIAL}(?:{_SIGN}|{_LEADS_TO}(?:\S*\d|{_LONG}))"
    r"|(?i:authorization:)|-----BEGIN|://\S*@"
)
_LINK_THAT_LETS_IN = rf"(https?://[\w.:-]+[/?]){_TYPED}*(?:\w=|{_LONG}){_TYPED}*{SECRET}?"
_BY_LABEL = [
    Rule(_KEY_BLOCK, SECRET),
    Rule(r"://[^\s/:@]*:[^\s/]+@", f"://{SECRET}"),
    Rule(f"(?:{_PASSWORD_LABEL})(?:{_QUOTED}|{_TYPED}+)", _after_password_label),
    Rule(f"({_PASSWORD}{_LEADS_TO})(?:{_ODD}|\"[^\"\\s]+\"|'[^'\\s]+')", rf"\1{SECRET}"),
    Rule(f"({_CREDENTIAL}{_SIGN})(?:{_ODD}|{_LONG})", rf"\1{SECRET}"),
    Rule(f"({_CREDENTIAL}{_LEADS_TO})(?:{_unlike_a_word(_WITH_DIGITS, 7)}|{_LONG})", rf"\1{SECRET}"),
    Rule(rf"({_SHORT_CODE}(?:{_SIGN}|{_LEADS_TO}))\d{{3}}(?:[ -]?\d)*\b", rf"\1{SECRET}"),
]
_BY_SHAPE = [
    Rule(_LINK_THAT_LETS_IN, rf"\1{SECRET}"),
    Rule(ADDRESS, EMAIL),
    Rule(_ISSUED_KEY, SECRET),
    Rule(rf"{_IBAN}|\d{{4}}(?:,\d{{4}}){{2,}}", NUMBER),
]
