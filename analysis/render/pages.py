"""The templates of the HTML pages."""

import math
from pathlib import Path

import jinja2

from ..findings.tuned import Gain
from ..records import text


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": text.number, "settings": text.settings, "counted": text.counted}
    environment.globals |= {"setting_value": text.setting_value, "gain": Gain, "isfinite": math.isfinite}
    return environment.get_template(f"{name}.html.j2")
