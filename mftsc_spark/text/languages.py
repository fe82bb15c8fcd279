"""Stop words, and telling languages apart by them."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import stopwordsiso
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.matrices import ones_at
from mftsc_spark.text.korean import HANGUL
from mftsc_spark.text.words import KANA, UNSPACED, fold

SNOWBALL = {
    "ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip
KNOWN = tuple(sorted(stopwordsiso.langs()))
UNSPACED_LANGUAGES = ("zh", "ja")  # told by their script, so they need no place among a corpus's languages

# The packaged English list drops topics such as "computer", "research" and "home".
_ENGLISH = """
a about above according across actually after afterwards again against ago ah all almost alone along already
also although always am among amongst an and another any anybody anyhow anyone anything anyway anywhere are
aren't around as at away be became because become becomes becoming been before behind being below beside
besides between beyond both but by came can can't cannot cant come comes could couldn't dear did didn't didnt
do does doesn't doesnt doing don't done dont down during each eg either else elsewhere enough especially etc
even ever every everybody everyone everything everywhere except far few for former from further furthermore
gave get gets getting give given gives go goes going gone got had hadn't has hasn't have haven't having he
he'd he'll hello hence her here hereby herein hers herself hey hi him himself his how however i i'd i'll i'm
i've ie if im in indeed instead into is isn't it it'll its itself ive just kindly least less let like likely
made make makes making many may maybe me meanwhile might mine more moreover most mostly mr mrs much must my
myself namely nearly neither never nevertheless no nobody none nor not nothing now nowhere of off often oh ok
okay on once one ones only onto or other others otherwise ought our ours ourselves out over own per perhaps
please pls probably put quite rather re really regarding regards said same say saying says seem seemed seems
several shall she she'd she'll should shouldn't since sincerely so some somebody somehow someone something
sometimes somewhat somewhere soon still such sure than thank thanks that the their theirs them themselves
then there thereby therefore therein these they they'd they'll they're they've thing things this those though
three through throughout thus to together told too toward towards two under unless until up upon us very via
was wasn't we we'd we'll we're we've well went were weren't what whatever when whenever where whereas whereby
wherein wherever whether which while whilst who whoever whom whose why will with within without won't would
wouldn't yes yet you you'd you'll you're you've your yours yourself yourselves
"""


def language_codes(named: str) -> tuple[str, ...]:
    """From `de`, `German` or `en,fr`."""
    by_name = {name: code for code, name in SNOWBALL.items()} | {"chinese": "zh", "japanese": "ja"}
    codes = tuple(by_name.get(name, name) for name in named.lower().replace(",", " ").split())
    if not codes or not set(codes) <= set(KNOWN):
        raise UserError(f"--language is {named!r}. Use one or more of {', '.join(KNOWN)}.")
    return codes


@cache
def stop_words(language: str) -> frozenset[str]:
    listed = _ENGLISH.split() if language == "en" else stopwordsiso.stopwords(language)
    return frozenset(map(fold, listed))


def stop_word_hits(chunks: list[str], lists: Sequence[frozenset[str]]) -> csr_array:
    """(chunks, lists): 1 where the chunk is on a language's list of stop words."""
    holders = _lists_by_stop_word(tuple(lists))
    hits = [holders.get(fold(chunk), ()) for chunk in chunks]
    columns = np.array([language for found in hits for language in found], np.int32)
    starts = np.cumsum([0, *map(len, hits)], dtype=np.int32)
    return ones_at(columns, starts, len(lists))


def corpus_languages(uses: csr_array, chunks: list[str]) -> tuple[str, ...]:
    """The fewest languages that account for a corpus, commonest first. English when nothing tells."""
    chunk_counts = uses.tocoo().tocsr()  # adds up the uses of a chunk in one text
    candidates = ["en", *(code for code in KNOWN if code not in ("en", *UNSPACED_LANGUAGES))]
    is_stop_word = stop_word_hits(chunks, list(map(stop_words, candidates)))
    hits = (chunk_counts @ is_stop_word).toarray()
    variety = (chunk_counts.sign() @ is_stop_word).toarray()
    # Prose is a quarter stop words or more, and three distinct ones are no accident. A neighbouring
    # language's list catches far fewer than the right one.
    fits = (variety >= 3) & (hits >= 0.2 * chunk_counts.sum(axis=1)[:, None])
    fits &= hits >= 0.6 * hits.max(axis=1, keepdims=True)
    enough = max(1, 0.01 * len(hits))  # texts; fewer may be misread ones of another language
    found = []
    while fits.sum(axis=0).max() >= enough:
        best = int(((hits / (1 + hits.max(axis=1, keepdims=True))) * fits).sum(axis=0).argmax())
        found.append(candidates[best])
        fits[fits[:, best]] = False
    return tuple(dict.fromkeys([*found, *_languages_by_script(chunk_counts, chunks, enough)])) or ("en",)


def _languages_by_script(chunk_counts: csr_array, chunks: list[str], enough: float) -> list[str]:
    unspaced, kana, hangul = (
        chunk_counts @ np.array([not each.isascii() and bool(script.search(each)) for each in chunks], int)
        > 0
        for script in (UNSPACED, KANA, HANGUL)
    )
    texts = {"ko": hangul, "zh": unspaced & ~kana & ~hangul, "ja": kana}
    return [code for code, found in texts.items() if found.sum() >= enough]


@lru_cache(maxsize=4)
def _lists_by_stop_word(lists: tuple[frozenset[str], ...]) -> dict[str, tuple[int, ...]]:
    holders: dict[str, tuple[int, ...]] = {}
    for number, listed in enumerate(lists):
        for word in listed:
            if len(word) > 1:
                holders[word] = (*holders.get(word, ()), number)
    return holders
