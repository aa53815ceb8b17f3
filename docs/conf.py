"""Settings of the site. Build it in the top folder, with `sphinx-build -W -c docs . site`.

The sources start there so that links to pages outside docs/ work on the site as they do in plain Markdown.
"""

import inspect
import re
from importlib import metadata
from pathlib import Path

import gpu_clustereval

project = "gpu_clustereval"
release = metadata.version("gpu-clustereval")

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc", "sphinx_click"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "CHANGELOG.md", "benchmarks/README.md", "examples/README.md"]
exclude_patterns = [".*", "build", "site"]
default_role = "code"
myst_heading_anchors = 4
smartquotes = False  # it would turn the hyphens of --options into a dash

add_module_names = False
autodoc_class_signature = "separated"
autodoc_default_options = {"members": True, "inherited-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries = False

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False

ENTRY = re.compile(r"^(### (class )?`(\w+)`\n\n).+\(\.\./(.+)\.py\)$", re.MULTILINE)


def expand(app, page, source):
    """Adds what would be clutter in plain Markdown: the sidebar from the index, and the docstrings."""
    if page == root_doc:
        for group in source[0].split("\n## ")[1:]:
            caption = group.partition("\n")[0]
            if rows := re.findall(r"^\| \[(.+?)\]\((.+?)\.md\)", group, re.MULTILINE):
                entries = "".join(f"{title} <{path}>\n" for title, path in rows)
                source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"
    elif page == "docs/reference":
        source[0] = ENTRY.sub(docstring, source[0])


def docstring(entry):
    heading, is_class, name, path = entry.groups()
    module = project if name in gpu_clustereval.__all__ else path.replace("/", ".")
    return f"{heading}```{{eval-rst}}\n.. auto{'class' if is_class else 'function'}:: {module}.{name}\n```"


def skip_member(app, what, name, member, skip, options):
    """Shows the methods whose docstrings have sections. Attributes are listed in the class's."""
    return not (inspect.isfunction(member) and "\n---" in (inspect.getdoc(member) or ""))


def quote_file_columns(app, context, lines):
    """reStructuredText would take this for a link."""
    lines[:] = [line.replace("FILE:COLUMN", "`FILE:COLUMN`") for line in lines]


def add_front_door(app, error):
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={root_doc}.html">'
    Path(app.outdir, "index.html").write_text(redirect, encoding="utf-8")


def setup(app):
    app.connect("source-read", expand)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("sphinx-click-process-description", quote_file_columns)
    app.connect("sphinx-click-process-options", quote_file_columns)
    app.connect("build-finished", add_front_door)
