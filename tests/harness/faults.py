"""Drives faulty_sheaf.sh, which a site names in the place of sheaf."""

import json
from pathlib import Path

SCRIPT = str(Path(__file__).with_name("faulty_sheaf.sh"))
FAULTY_SHEAF = json.dumps(SCRIPT)  # As a value in a site file.


def variables(fault, when, edit=""):
    return {"FAULT": fault, "FAULT_IF": when, "FAULT_EDIT": edit}


def inject(monkeypatch, fault, when, edit=""):
    for name, value in variables(fault, when, edit).items():
        monkeypatch.setenv(name, value)
