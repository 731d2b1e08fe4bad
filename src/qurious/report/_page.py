"""Self-contained pages from the templates beside this file."""

import re
from base64 import b64encode
from functools import cache
from importlib.metadata import version
from io import StringIO
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from qurious.report._plots import line_pen, reference_pen


def render_page(template: str, **context: Any) -> str:
    """Fill a template. Each extends `base.html`, which needs `title`, and uses `parts.html`."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("qurious.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(amount=_amount, percent="{:.1%}".format, image_url=_image_url)
    environment.globals.update(
        version=version("qurious"), line_pen=line_pen, reference_pen=reference_pen
    )
    return environment


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _image_url(figure: Figure) -> str:
    buffer = StringIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    # Matplotlib's ids are random unless a global setting is changed. One result gives one page.
    ids: dict[str, str] = {}
    svg = re.sub(
        r'(?<=[#"])[mp][0-9a-f]{10}\b',
        lambda match: ids.setdefault(match[0], f"id{len(ids)}"),
        buffer.getvalue(),
    )
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
