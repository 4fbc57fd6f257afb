"""A small library, in which planted_causes.py plants regressions by changing the constants."""

import json
from concurrent.futures import ThreadPoolExecutor

VALIDATIONS = 1
ENCODINGS = 1
CACHED_PAGES = 100


def parse() -> list[dict[str, int]]:
    return [{"id": int(text), "size": len(text)} for text in map(str, range(150_000))]


class Schema:
    def validate(self, rows: list[dict[str, int]]) -> int:
        return sum(row["id"] >= 0 for _ in range(VALIDATIONS) for row in rows[:30_000])


def encode(rows: list[dict[str, int]]) -> int:
    return sum(len(json.dumps(rows[:5_000])) for _ in range(ENCODINGS))


def fill_cache() -> list[bytes]:
    return [bytes([page % 256]) * 10_000 for page in range(CACHED_PAGES)]


def run() -> None:
    rows = parse()
    Schema().validate(rows)
    with ThreadPoolExecutor() as pool:
        pool.submit(encode, rows).result()
    fill_cache()
