"""How many sets a miner that lists every frequent set would list."""

from collections import defaultdict

from mftsc_spark.termsets.term_sets import TermSets


def count_subsets(term_sets: TermSets, limit: int) -> int:
    """The number of distinct non-empty subsets: exact up to `limit`, and above it if there are more."""
    if term_sets.sets and 2 ** len(term_sets.sets[0]) - 1 > limit:
        return limit + 1
    count = 0
    waiting = [set(term_sets.sets)]  # for each subset counted, what may follow its last term
    while waiting and count <= limit:
        family = waiting.pop()
        if len(family) == 1:
            count += 2 ** len(family.pop()) - 1
            continue
        following = defaultdict(set)
        for terms in family:
            for place, term in enumerate(terms, 1):
                following[term].add(terms[place:])
        count += len(following)
        waiting += following.values()
    return count
