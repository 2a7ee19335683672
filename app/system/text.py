"""Users' text, made safe to print."""

import re


def printable(text: str) -> str:
    """Replaces control characters, so that a file name cannot send escape sequences to a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)
