"""Spark's readers take a path as a pattern; its writers do not."""

import re

GLOB = re.compile(r"[\\*?\[\]{}]")


def without_globbing(uri: str) -> str:
    return GLOB.sub(r"\\\g<0>", uri)
