"""Sphinx settings."""

import sklearn_silbound

project = "sklearn_silbound"
copyright = "2027, the sklearn_silbound developers"
release = sklearn_silbound.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "matplotlib.sphinxext.plot_directive",
]
exclude_patterns = ["_build", "_templates"]
# Each docstring lists its own attributes, so the template of a class adds no table of them.
templates_path = ["_templates"]
default_role = "literal"

# scikit-learn generates that method, with links into its own manual.
autodoc_default_options = {"members": True, "exclude-members": "set_fit_request"}
autodoc_typehints = "none"
numpydoc_show_class_members = False

plot_include_source = True
plot_html_show_source_link = False
plot_html_show_formats = False
plot_formats = [("png", 110)]

html_theme = "pydata_sphinx_theme"
html_title = project
html_sidebars = {"**": []}
