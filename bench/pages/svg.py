"""What the charts share: their colours, text and frame."""

from xml.sax.saxutils import escape

BLUE, RED, ORANGE, GREY = "#0b5fa5", "#b03a2e", "#e8962e", "#888888"
BOLD, TITLE, RIGHT, CENTRE = ' font-weight="bold"', ' font-size="15"', ' text-anchor="end"', ' text-anchor="middle"'


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'


def line(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def document(width: int, height: int, parts: list[str]) -> str:
    style = 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {style}>'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
