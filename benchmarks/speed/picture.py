"""A bar chart as SVG."""

from collections.abc import Mapping

_WIDTH, _LEFT, _LONGEST, _TOP, _STEP = 680, 130, 420, 44, 28


def bars(title: str, values: Mapping[str, float]) -> str:
    total, largest, height = sum(values.values()), max(values.values()), _TOP + _STEP * len(values) + 8
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" role="img" '
        'font-family="sans-serif" font-size="14" fill="#1f2933">',
        f"<title>{title}</title>",
        f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>',
        f'<text x="12" y="26" font-weight="bold">{title}: {total:.0f} in all</text>',
    ]
    for index, (name, value) in enumerate(values.items()):
        top, length = _TOP + _STEP * index, max(1, round(_LONGEST * value / largest))
        lines += [
            f'<text x="{_LEFT - 10}" y="{top + 15}" text-anchor="end">{name}</text>',
            f'<rect x="{_LEFT}" y="{top}" width="{length}" height="20" fill="#2f6f9f"/>',
            f'<text x="{_LEFT + length + 8}" y="{top + 15}">{value:.1f} ({value / total:.0%})</text>',
        ]
    return "\n".join([*lines, "</svg>", ""])
