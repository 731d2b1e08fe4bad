"""Self-contained pages from the templates beside this file."""

from base64 import b64encode
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from qurious.report._bootstrap import LEAST_SEEDS
from qurious.report._charts import Chart
from qurious.report._lines import COST_LABELS, INK, MOST_MARKED, RULE, line_pen, reference_pen


def render_page(template: str, **context: Any) -> str:
    """Return one of the package's templates, filled from `context`. A page needs a `title`."""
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
    environment.filters["cost_label"] = COST_LABELS.__getitem__
    environment.globals.update(
        version=version("qurious"),
        least_seeds=LEAST_SEEDS,
        line_pen=line_pen,
        reference_pen=reference_pen,
    )
    return environment


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _image_url(figure: Any) -> str:
    """A `Chart` or a Matplotlib figure, as the address of an image."""
    if isinstance(figure, Chart):
        style = {"ink": INK, "rule": RULE, "most_marked": MOST_MARKED, "zip": zip}
        image = render_page("chart.svg", **figure._asdict(), **style).encode()
    else:
        from qurious.report._plots import figure_bytes

        image = figure_bytes(figure)
    return f"data:image/svg+xml;base64,{b64encode(image).decode()}"
