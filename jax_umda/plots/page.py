"""The parts of a self-contained HTML page. All that is given to them is taken as text."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
  body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: white; }
  body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
  h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0; }
  th, td { padding: 0.15rem 1.5rem 0.15rem 0; text-align: left; vertical-align: top; }
  th { border-bottom: 1px solid #ccc; }
  img { max-width: 100%; }
</style>
"""


def page(title: str, parts: Iterable[str]) -> str:
    return "\n".join([_HEAD, tag("title", title), tag("h1", title), *parts, "</html>\n"])


def tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[tag("th", x) for x in headers], *([tag("td", x) for x in row] for row in rows)]
    return "<table>" + "\n".join(f"<tr>{''.join(line)}</tr>" for line in lines) + "</table>"


def picture(figure: Figure, description: str) -> str:
    figure.savefig(file := io.BytesIO(), format="png")
    plt.close(figure)
    data, width = base64.b64encode(file.getvalue()).decode(), round(96 * figure.get_figwidth())
    return f'<img alt="{escape(description)}" width="{width}" src="data:image/png;base64,{data}">'
