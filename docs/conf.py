"""How Sphinx builds the manual. Run `make docs`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

project = "qurious"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "tools.reference",
]

default_role = "literal"
smartquotes = False
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

nb_execution_in_temp = True
nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_timeout = 300
nb_merge_streams = True

autodoc_member_order = "bysource"
autodoc_mock_imports = ["torch"]
napoleon_attr_annotations = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False
maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_title = "qurious"
html_static_path = ["_static"]
html_css_files = ["style.css"]
html_show_copyright = False
copybutton_exclude = ".gp, .go"
