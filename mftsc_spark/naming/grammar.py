"""The part that each word can play in a name."""

import re
from enum import IntEnum

from mftsc_spark.text.korean import is_plain_predicate


class Role(IntEnum):
    BREAK = 0  # no phrase goes across it: punctuation, a number, a rare word or the user's stop word
    FILLER = 1  # may stand inside a phrase
    CONTENT = 2
    NEGATION = 3  # all count as one term
    PARTICLE = 4  # ends a phrase, as in "top up"; so does a Korean verb
    MODIFIER = 5  # a stop word that adds meaning before others: "someone using"


NEGATION = "~not"
TAKE_IN = {"log", "logging", "logged", "sign", "signing", "signed", "check", "checking", "opt"}  # "log in"
OBJECTS = {"a", "an", "the", "my", "our", "your", "their", "me", "it", "this", "us", "them"}  # follow a verb
SUBJECTS = {"someone", "somebody"}  # begin a clause
# These lead up to a subject, and are no part of it.
LEAD_INS = {"want", "wants", "wanted", "need", "needs", "trying", "tried", "think", "know"}
IDLE_VERBS = {"use", "used", "using", "show", "prove", "take", "see", "look"}  # alone, they say nothing
AUXILIARIES = {"do", "does", "did", "will", "can", "could", "would"}  # "not connect" needs one
JOINERS = {"vs", "versus"}  # terms that can only stand between others
# These say when something was written, and not what about.
TIMES = re.compile(
    "pm|(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|tomorrow|january|february|april|june|july|august"
    "|september|october|november|december"
)

_NEGATIONS = {
    "en": "not no never nothing cannot unable cant dont doesnt didnt isnt wont hasnt havent wasnt",
    "da": "ikke ingen", "de": "nicht kein keine keinen keiner nie", "es": "no nunca", "fi": "ei en",
    "fr": "pas jamais", "hu": "nem", "it": "non", "nl": "niet geen", "no": "ikke ingen", "pl": "nie",
    "pt": "não nunca", "ro": "nu", "ru": "не нет", "sv": "inte ingen", "tr": "değil yok", "ar": "لا لم",
    "ko": "안 못", "zh": "不 没 没有 未 无法 不能", "ja": "ない ず ん",
}  # fmt: skip
_ENGLISH = {
    Role.FILLER: "a an the my our your their is are was were be been being am has have had do does did will "
    "can could would of for to in on at with from by about and as between into via per",
    Role.PARTICLE: "up out off down through",
    Role.MODIFIER: "someone somebody still another too many much all how get make go",
}
_ENGLISH_ROLES = {word: role for role, words in _ENGLISH.items() for word in words.split()}
_LEFT_OUT = re.compile(r"(?i)(?<= )(?:(?:an?|the|is|are|was|were|am|been|being|has|have|had) )+")


def negations(languages: set[str]) -> set[str]:
    return {word for language in languages for word in _NEGATIONS.get(language, "").split()}


def role_of_stop_word(word: str, language: str) -> Role:
    """Only in English do we know which ones join words, and which begin another clause."""
    if is_plain_predicate(word):
        return Role.PARTICLE
    return _ENGLISH_ROLES.get(word, Role.BREAK) if language == "en" else Role.FILLER


def as_headline(phrase: str) -> str:
    """English "card has not arrived" becomes "card not arrived"."""
    return _LEFT_OUT.sub("", phrase)
