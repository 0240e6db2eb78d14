"""The docs site. Build it with `sphinx-build -W docs build/site`."""

from hans_eval import __version__

project = "hans-eval"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxarg.ext"]

html_theme = "furo"
html_title = f"hans-eval {release}"
html_show_copyright = False

myst_heading_anchors = 3  # GitHub's, so that a link works in both places
smartquotes = False  # it would turn --flag into a dash
default_role = "literal"  # docstrings put code in single backticks

autodoc_typehints = "none"  # an argument's description says what it takes
autodoc_preserve_defaults = True
napoleon_use_param = False  # which would split "a, b: text" into two entries
napoleon_use_ivar = True
