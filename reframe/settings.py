"""ReFrame's configuration, made from a site file. docs/check.md is the manual.

reframe -C reframe/settings.py -c reframe/checks -r -t nightly [--system SITE]
"""

import sys
from pathlib import Path

# At the end: ReFrame takes the first entry away again once it has loaded this file.
sys.path.append(str(Path(__file__).resolve().parent.parent))

from workflows.nightly import scheduler  # noqa: F401  Registers itself.
from workflows.nightly.session import Configuration

site_configuration = Configuration()
