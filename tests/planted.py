"""Made-up secrets, and a search for any part of one in what a run wrote."""

import re
import string
from itertools import pairwise

import pyarrow.parquet as pq

LETTERS, BASE62 = string.ascii_lowercase, string.ascii_letters + string.digits


def secret(rng):
    """Text to plant, and the pieces of it that must not come out."""

    def drawn(alphabet, length):
        return "".join(rng.choices(alphabet, k=length))

    name, host, digits = drawn(LETTERS, rng.choice([9, 70])), drawn(LETTERS, 9), drawn("123456789", 16)
    password, key = drawn(LETTERS, 7).title() + drawn(string.digits, 2) + rng.choice("!#z"), drawn(BASE62, 40)
    groups = re.findall("....", digits)
    return rng.choice(
        [
            (f"{name}{rng.choice(['@', '%40', '&#64;', '＠', ' [at] '])}{host}.com", [name, host]),
            (f"mailto:{name}.{host}+x@example.org", [name, host]),
            (
                rng.choice(["", " ", "-", "_", ".", "\xa0"]).join(groups),
                [digits, *map(" ".join, pairwise(groups))],
            ),
            (f"ghp_{name[:9]}{host}{name[:9]}", [name, host]),
            (f"AKIA{(name[:8] + host[:8]).upper()}", [name[:8], host[:8]]),
            (f"{key[:13]}/{key[13:20]}+{key[20:]}", [key[:13], key[13:20], key[20:]]),
            (f"eyJ{key[:20]}.{key[20:]}.{host}", [key, host]),
            (f"Authorization: Bearer {host}{name}", [name, host]),
            (rng.choice(["password: ", "PWD=", "**Passwort:** ", "密码：", "Password:\n"]) + host, [host]),
            (rng.choice(["my password is ", "password was reset to ", "token: "]) + password, [password]),
            (f'{{"api_key": "{name} {host}"}}', [name, host]),
            (f"postgres://{name}:{host}@db/main", [name, host]),
            (f"-----BEGIN PRIVATE KEY-----\n{key}\n{host}==\n-----END PRIVATE KEY-----", [key, host]),
        ]
    )


def plant(rng, texts):
    """The texts, each with one of a few secrets at any space, and the seven-letter parts of those secrets."""
    secrets, planted = [secret(rng) for _ in range(12)], []
    for text in texts:
        words = text.split(" ")
        before, after = rng.choice([("", ""), ("(", ")"), ("<b>", "</b>"), ("见", "谢谢"), ("\n", ".\n")])
        words.insert(rng.randrange(len(words) + 1), before + rng.choice(secrets)[0] + after)
        planted.append(" ".join(words))
    pieces = [piece.lower() for _, found in secrets for piece in found]
    return planted, {piece[at : at + 7] for piece in pieces for at in range(len(piece) - 6)}


def searchable(text):
    """In lower case, and without the long decimals of weights, which match a card's digits by chance."""
    return re.sub(r"(?<=\d\.)\d{5,}", "", text.lower())


def written(folder):
    """Every file below it but the assignments."""
    files = (path for path in folder.rglob("*") if path.is_file() and "assignments" not in path.parts)
    contents = (
        str(pq.read_table(path).to_pylist())
        if path.suffix == ".parquet"
        else path.read_text(errors="replace")
        for path in files
    )
    return searchable("\n".join(contents))
