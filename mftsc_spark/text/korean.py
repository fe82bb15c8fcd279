"""Korean nouns, without the particles and verb endings that are written onto them."""

import re

HANGUL = re.compile("[가-힣]")
SHORTEST_NOUN = 2  # syllables; one that merely ends like a particle, as 속도 does, stays whole

_AFTER_CONSONANT, _AFTER_VOWEL = ("으로", "이랑", "은", "이", "을", "과"), ("는", "가", "를", "와", "랑")
_AFTER_ANY = ("에서", "에게", "한테", "까지", "부터", "보다", "처럼", "마다", "조차", "밖에", *"에의도만로들")
_PREDICATE = re.compile(
    "[가-힣]+(?:니다|니까|[아어여해워와려라러파싸나가져쳐네예에세데까죠돼]요|는데|[었았했한된]다)"
)
_NOUN_AS_VERB = re.compile("(..+?)[하합해했한되됩돼됐된]")  # 환불해주세요 is about a 환불


def korean_stem(word: str) -> str:
    verb = _PREDICATE.fullmatch(word) and _NOUN_AS_VERB.match(word)
    return without_particles(verb[1] if verb else word)


def is_plain_predicate(word: str) -> bool:
    """A verb or an adjective with no noun in it. Each has too many forms to be a term."""
    return bool(_PREDICATE.fullmatch(word)) and not _NOUN_AS_VERB.match(word)


def without_particles(word: str) -> str:
    """They stack, as in 배송비까지도."""
    for particle in (*_AFTER_CONSONANT, *_AFTER_VOWEL, *_AFTER_ANY) * bool(HANGUL.match(word[-1:])):
        noun = word.removesuffix(particle)
        if noun != word and len(noun) >= SHORTEST_NOUN and _can_follow(particle, noun[-1]):
            return without_particles(noun)
    return word


def _can_follow(particle: str, letter: str) -> bool:
    if particle in _AFTER_ANY or not HANGUL.match(letter):
        return True
    ends_in_consonant = (ord(letter) - ord("가")) % 28 > 0  # Unicode orders syllables by their 28 endings
    return ends_in_consonant == (particle in _AFTER_CONSONANT)
