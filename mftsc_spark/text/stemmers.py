"""NLTK's Snowball stemmers."""

import builtins
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import ModuleType, SimpleNamespace
from typing import Any

SNOWBALL = {
    "ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip
# Every suffix that the English stemmer acts on ends in one of these.
ENGLISH_ENDINGS = ("s", "e", "y", "i", "l", "ed", "ing", "er", "ator", "ic", "nt", "ism", "ion")


def stemmer(language: str) -> Callable[[str], str]:
    """A new stemmer: some keep state between calls. Other languages' words stay as they are."""
    if language not in SNOWBALL:
        return str
    make = _load_alone("nltk.stem.snowball").SnowballStemmer
    if language == "ar":  # it remembers the last word's flags, so equal words could get different stems
        return lambda word: make("arabic").stem(word)
    stem = make(SNOWBALL[language]).stem
    if language == "en":  # it takes as long to leave a name or a code alone as to stem a word
        return lambda word: word if _is_english_stem(word) else stem(word)
    return stem


def _is_english_stem(word: str) -> bool:
    return word.isascii() and word.isalnum() and word.islower() and not word.endswith(ENGLISH_ENDINGS)


@cache
def _load_alone(name: str) -> ModuleType:
    """Run one NLTK module without NLTK's `__init__`, which costs every worker seconds of imports."""
    spec = None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, spec.submodule_search_locations if spec else None)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(name)
    module = module_from_spec(spec)
    module.__dict__["__builtins__"] = {**vars(builtins), "__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0) -> Any:
    if name == "nltk.corpus":  # only read under ignore_stopwords=True
        return SimpleNamespace(stopwords=None)
    if name in ("nltk", "nltk.stem"):
        return SimpleNamespace(**{each: _load_alone(f"{name}.{each}") for each in names})
    return _load_alone(name) if name.startswith("nltk.") else __import__(name, scope, local, names, level)
