"""Seeded damage to text and to saved files. BASILAR_FUZZ=50 tries fifty times as many cases."""

import json
import os
import random
import re

import numpy as np

EFFORT = int(os.environ.get("BASILAR_FUZZ", "1"))

WORDS = [
    *"\0\t\n\r \"'#,;:=.-+/\\[]{}<>*|$%é²٣\u2028\ufeff",
    *["", "0", "-1", "0.5", "1e9", "1e38", "1e400", "1e-400", "nan", "inf", "true", "null", ".."],
    *["9" * 20, "9" * 5000, "x" * 5000, "[" * 3000, "{a=" * 3000, "[]", "{}", '""', "[[1],[1,2]]"],
]
VALUES = [None, "x", -1, 0, 0.5, 10**30, 10**400, float("nan"), float("inf"), [], [1], {}, True]


def damaged_texts(text, count):
    """As bytes, with a word or two replaced, lines moved or lost, or the end cut off."""
    draw = random.Random(text)
    for _ in range(count * EFFORT):
        by_line = draw.random() < 0.2
        parts = text.splitlines(True) if by_line else re.findall(r'"\w*"|[\w.]+|\W', text)
        for _ in range(draw.choice([1, 1, 2])):
            at = draw.randrange(len(parts) + 1)
            new = draw.choice(parts if parts and (by_line or draw.random() < 0.2) else WORDS)
            parts[at : at + draw.choice([0, *[1] * 8, 3, 9999])] = [new]
        yield "".join(parts).encode(draw.choice(["utf-8"] * 30 + ["utf-16", "utf-16-le"]))


def damaged_bytes(whole, count):
    draw = random.Random(0)
    for _ in range(count * EFFORT):
        at = draw.randrange(len(whole))
        rest = at + draw.choice([1, 4, 99999])
        yield whole[:at] + draw.randbytes(draw.choice([0, 1, 1, 4])) + whole[rest:]


def edited_json(value, count):
    """`value` with each of its parts in turn left out, or replaced in `count` ways."""
    draw = random.Random(0)

    def edits(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            right = node[key]
            for node[key] in draw.sample(VALUES, min(count * EFFORT, len(VALUES))):
                yield json.dumps(value)
            if isinstance(node, dict):
                del node[key]
                yield json.dumps(value)
            node[key] = right
            if isinstance(right, dict | list):
                yield from edits(right)

    return edits(value)


def edited_entries(path, count):
    """The entries of a saved file, with one array or one part of its metadata wrong."""
    with np.load(path) as file:
        entries = dict(file)
    for meta in edited_json(json.loads(entries["meta"].item()), count):
        yield entries | {"meta": meta}
    draw = random.Random(0)
    for key, array in entries.items():
        flat = array.ravel()
        wrong = [flat[:0], flat[::-1], flat[:1], array[None], 7]
        wrong += [np.full(array.shape, value) for value in ("x", np.nan, 1j, -1, True)]
        for each in draw.sample(wrong, min(count * EFFORT, len(wrong))):
            yield entries | {key: each}


def assert_read_or_refused(read, path, contents):
    """Each of `contents` is read, or refused by name; and both happen."""
    outcomes = set()
    for content in contents:
        path.unlink(missing_ok=True)  # overwriting waits for the disk
        if isinstance(content, dict):
            np.savez(path, **content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            read(path)
            outcomes.add("read")
        except ValueError as error:
            assert path.name in str(error), content
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
