"""`sheaf describe`, and the copy of its answer that the harness and the manual are made from."""

import json
from pathlib import Path

from tests.command.support import SOURCE, error_of, record, sheaf

DESCRIPTION = json.loads((SOURCE / "data/description.json").read_text())


def test_the_checked_in_copy_is_current():
    sheaf("describe", "--json", "now.json")
    assert json.loads(Path("now.json").read_text()) == DESCRIPTION, "run ./run describe"


def test_the_printed_form_names_everything():
    firsts = {line.split()[0] for line in sheaf("describe").stdout.splitlines()}
    assert {option["key"] for option in DESCRIPTION["write_options"] + DESCRIPTION["read_options"]} <= firsts
    assert {strategy["name"] for strategy in DESCRIPTION["strategies"]} <= firsts


def changed(option):
    """Words that give an option another value than its default."""
    flag = "--" + option["key"].replace("_", "-")
    return {
        "switch": [flag.replace("--", "--no-") if option["default"] else flag],
        "choice": [flag, next((word for word in reversed(option["choices"]) if word != option["default"]), "")],
        "size": [flag, 1 << 19],
        "integer": [flag, 1],
        "seconds": [flag, 1],
        "text": [flag, "name"],
        "components": [flag, "eof:1"],
    }[option["type"]]


def test_an_option_is_refused_where_it_is_said_to_have_no_effect():
    places = {"for_files": "out.root", "for_stores": "dir://store"}
    refused = [(o, output) for o in DESCRIPTION["write_options"] for trait, output in places.items() if not o[trait]]
    assert len(refused) > 20
    for option, output in refused:
        needs = ["--components", "eof:1"] if option["key"] == "overstripe" else []
        error = error_of("write", "-o", output, "--entries", 1, *changed(option), *needs, status=2)
        assert f"option {option['key'].replace('_', '-')} is for " in error


def test_a_record_has_every_write_option():
    settings = record("write", "-o", "/dev/null", "--entries", 1)["settings"]
    assert {option["key"] for option in DESCRIPTION["write_options"]} <= set(settings)
