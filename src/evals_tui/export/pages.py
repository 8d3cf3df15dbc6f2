"""Fill an HTML template. A page is one file: its policy allows its own style and script, and nothing else."""

import base64
import hashlib
import shlex
from functools import cache
from importlib.resources import files
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evals_tui import __version__
from evals_tui.export.drawing import drawn_html, marked
from evals_tui.export.outline import CASE_LIST, tone_of, trial_numbers
from evals_tui.fixture.tags import tags_text
from evals_tui.responses.prompts import prompt_of
from evals_tui.review.reading.markup import diff_lines
from evals_tui.review.reading.steps import counted
from evals_tui.safe_text import storable, visible
from evals_tui.wording import count, duration, excerpt, moment, spaced

_ASSETS = ("page.css", "page.js")


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    style, script = (files(__package__).joinpath("templates", n).read_text("utf-8") for n in _ASSETS)
    policy = f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; base-uri 'none'"
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        policy=Markup(policy),
        version=__version__,
        case_list=CASE_LIST,
    )
    environment.filters.update(
        moment=moment,
        counted=count,
        duration=duration,
        spaced=spaced,
        excerpt=excerpt,
        command=shlex.join,
        marked=marked,
        drawn=drawn_html,
        diff_lines=diff_lines,
        steps_counted=counted,
        prompt_of=prompt_of,
        trial_numbers=trial_numbers,
        address=_address,
        tag_texts=lambda tags: [tags_text({name: value}) for name, value in tags.items()],
        sentence=lambda text: f"{text[:1].upper()}{text[1:]}.",
        tone=tone_of,
        length_of=lambda share: f"{share:.1%}",
        number=lambda number: f"{number:,}",
    )
    return environment


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _address(value: str, key: str = "case") -> str:
    """The part of an address that opens a case or sets a filter. By name, so that it outlives the export."""
    return f"{key}={quote(storable(value), safe='')}"
