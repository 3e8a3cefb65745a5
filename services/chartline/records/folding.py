"""Text without case or accents, for matching words. Folding keeps the length, and so every offset."""

import unicodedata


def _plain(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0].lower()[0]


_FOLDED = {point: _plain(chr(point)) for point in range(0x250)} | {ord("’"): "'", 0xA0: " ", 0x202F: " "}


def fold(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_FOLDED)
