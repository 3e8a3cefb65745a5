"""Fonts that draw other signs in place of letters. Read as letters, 50 µg in Symbol would be 50 mg."""

import re
from functools import lru_cache

_PRIVATE_USE = 0xF000


def _signs(first_code: int, signs: str) -> dict[int, str]:
    return dict(enumerate(signs, first_code))


# A sign that is not listed becomes U+FFFD. Symbol's m is the micro sign, as units are written.
_FONTS = {
    "symbol": (
        _signs(0x21, "!∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~")
        | _signs(0xA0, "€ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…")
        | {0xC4: "⊗", 0xC5: "⊕", 0xC6: "∅", 0xD2: "®", 0xD3: "©", 0xD4: "™", 0xD6: "√", 0xD7: "·", 0xE0: "◊"}
        | _signs(0xDB, "⇔⇐⇑⇒⇓")
        | _signs(0xE2, "®©™∑")
    ),
    "wingdings": (
        dict.fromkeys((0x6D, 0x6F, 0x70, 0x71, 0x72, 0xA1, 0xA8), "☐")
        | dict.fromkeys((0x6C, 0x6E, 0x75, 0x76, 0x77, 0x9E, 0x9F, 0xA0, 0xA7, 0xB2, 0xD8), "•")
        | {0x78: "☒", 0xA4: "☒", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑", 0x28: "☎", 0x2A: "✉"}
        | _signs(0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩")
    ),
    "wingdings2": (
        dict.fromkeys((0x2A, 0x30, 0x35, 0x99, 0xA3), "☐")
        | dict.fromkeys((0x96, 0x97, 0x98, 0xA1, 0xA2), "•")
        | _signs(0x4F, "✗✓☒☑☒☒")
    ),
    "wingdings3": {},
    "webdings": {0x61: "✓", 0x63: "☐"},
}
_NAME = re.compile(r"(?:[a-z]{6}\+)?(symbol|wingdings[23]?|webdings)(?:mt|regular)?")


@lru_cache(maxsize=64)
def symbol_font(name: str) -> str | None:
    """Which of these fonts a name stands for, if any. In a list of fonts, the first counts."""
    match = _NAME.fullmatch(re.sub(r"""[\s'";-]""", "", name.partition(",")[0].lower()))
    return match[1] if match else None


def as_drawn(text: str, font: str | None) -> str:
    """The signs that a font from `symbol_font` draws for this text."""
    return "".join(_sign(character, _FONTS[font]) for character in text) if font else text


def is_font_code(character: str) -> bool:
    """Whether it is one of the private characters under which Windows keeps a symbol font's signs."""
    return _PRIVATE_USE <= ord(character) <= _PRIVATE_USE + 0xFF


def _sign(character: str, signs: dict[int, str]) -> str:
    code = bytes([ord(character) - _PRIVATE_USE]) if is_font_code(character) else character.encode("cp1252", "ignore")
    if not code:
        return character
    if code.isspace() or character == "\xa0":
        return code.decode("latin-1")
    return signs.get(code[0], "\ufffd")


def tick_box(ticked: bool) -> str:
    return "☒" if ticked else "☐"
