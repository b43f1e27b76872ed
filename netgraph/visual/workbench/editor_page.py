"""The workbench's page: the lesson's page, with the editor laid over it."""

from __future__ import annotations

from importlib.resources import files

import jinja2

from netgraph.visual.lesson.page import BODY, SCRIPTS, STYLE

# Only the last script runs anything; the others define.
_SCRIPTS = "controls connection board dragging palette inspector examples advice dialogs bench"


def editor_page() -> str:
    """Return the whole page, with every style and script inside it."""
    template: jinja2.Template = jinja2.Template(_asset("editor.html"))
    return template.render(
        styles=[STYLE, _asset("editor.css")],
        lesson=BODY,
        lesson_scripts=SCRIPTS,
        scripts=[_asset(f"{name}.js") for name in _SCRIPTS.split()],
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")
