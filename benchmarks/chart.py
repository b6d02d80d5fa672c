"""Each row that has a target, as a bar that ends on one side of it or the other."""

import math
from html import escape

WIDTH, LINE, TARGET_X, PER_DOUBLING = 860, 22, 560, 110
FARTHEST = 2
"""Doublings. A longer bar is cut."""


def svg(rows):
    rows = [row for row in rows if row.margin]
    height = LINE * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="13" fill="#1b1b1f">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{TARGET_X}" y="{LINE - 4}" text-anchor="middle">← short of the target | beyond'
        " the target →</text>",
    ]
    for place, row in enumerate(rows, 2):
        y, length = place * LINE, max(-1, min(math.log2(row.margin), FARTHEST)) * PER_DOUBLING
        parts += [
            f'<text x="12" y="{y}">{escape(row.work.replace("`", ""))}</text>',
            f'<rect x="{TARGET_X + min(length, 0):.0f}" y="{y - 12}" width="{abs(length):.0f}"'
            f' height="14" fill="{"#4f51d9" if row.met else "#c2372f"}"/>',
            f'<text x="{TARGET_X + max(length, 0) + 6:.0f}" y="{y}">{row.margin:.2f}×</text>',
        ]
    parts.append(f'<path d="M{TARGET_X} {LINE + 4}V{height - LINE // 2}" stroke="#1b1b1f"/>')
    return "\n".join([*parts, "</svg>", ""])
