"""Sphinx's settings: sphinx-build --fail-on-warning --nitpicky docs site"""

import cosmofast

project, release = "cosmofast", cosmofast.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
html_theme, html_title = "furo", "cosmofast"
html_show_copyright = html_show_sourcelink = False
myst_heading_anchors = 3
default_role = "py:obj"
toc_object_entries_show_parents = "hide"

autodoc_typehints = "none"  # the docstrings give the types in plainer words
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
numpydoc_show_class_members = False
# Every parameter and result must be described, in sections that numpydoc knows.
numpydoc_validation_checks = {"GL06", "GL07", "GL08", "PR01", "PR02", "PR03", "PR07", "RT01", "RT03", "SS01"}
# These are made by the library and not by users, so their attributes are described in place of parameters.
numpydoc_validation_exclude = {
    r"\.(Check|Circle|Eye|Model|Reason|Result|Sample|Stream|Visit)$",
    r"\.Reason\.",
}
