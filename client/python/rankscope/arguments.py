"""Python's arguments as the words of a command line."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral


def to_words(operands: Iterable[object], options: Mapping[str, object]) -> list[str]:
    words = [word for keyword, value in options.items() for word in _option(keyword, value)]
    return [*words, "--", *map(str, operands)]


def _option(keyword: str, value: object) -> list[str]:
    if value is None or value is False:
        return []
    if keyword.endswith("_ns"):
        keyword, value = keyword.removesuffix("_ns"), f"{value}ns"
    name = keyword.rstrip("_").replace("_", "-")
    flag = f"-{name}" if len(name) == 1 else f"--{name}"
    if value is True:
        return [flag]
    separator = "" if len(name) == 1 else "="
    return [f"{flag}{separator}{text}" for text in _values(value)]


def _values(value: object) -> list[str]:
    """Numbers form one selection; other collections repeat their option."""
    if isinstance(value, range) and value and value.step == 1:
        return [f"{value[0]}-{value[-1]}"]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)]
    items = list(value)
    texts = [str(item) for item in items]
    return [",".join(texts)] if all(isinstance(item, Integral) for item in items) else texts
