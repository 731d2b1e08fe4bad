"""A Sphinx extension that writes the manual's reference from the docstrings and from --help."""

from pathlib import Path

from sphinx.application import Sphinx

from tools.reference import api, commands, mathml


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _write)
    app.connect("autodoc-skip-member", api.is_plumbing)
    app.connect("autodoc-process-signature", api.shorten_types)
    app.add_html_math_renderer("mathml", (mathml.visit, None), (mathml.visit, None))


def _write(app: Sphinx) -> None:
    folder = Path(app.srcdir, "reference")
    (folder / "commands.md").write_text(commands.page(), encoding="utf-8")
    api.write_pages(folder / "api")
