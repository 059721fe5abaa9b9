"""What the words on the command line name."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from analysis.records.description import FOLDER_STORES, STORES

from ..config.errors import SweepError
from ..config.site import Site, Target

# The kind of a target that is one file on a server, which the check only reads.
SERVED_FILE = "served file"
_SERVERS = {"root": "xrootd", "roots": "xrootd"} | dict.fromkeys(("http", "https", "dav", "davs"), SERVED_FILE)
_STORE_FORMS = ", ".join(f"{s.scheme}://FOLDER" if s.is_folder else s.place_form for s in STORES.values())
_FORMS = f"a folder, {_STORE_FORMS}, root://SERVER//FOLDER, or a file's root:// or http(s):// URL"


def without_secrets(text: str) -> str:
    """As sheaf shows URLs: without user, password and query."""
    return re.sub(r"(\b(?:roots?|https?|davs?)://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s']*)?", r"\1\2", text)


def _target(word: str) -> Target:
    scheme, is_url, rest = word.partition("://")
    if not word or (is_url and not rest):
        raise SweepError(f"'{word}' names no place; give {_FORMS}")
    if not is_url or scheme in FOLDER_STORES:
        # Not resolved, as that would ask a file system that may not answer.
        path = str(Path(os.path.expanduser(rest if is_url else word)).absolute())  # noqa: PTH111
        return Target(f"{scheme}://{path}" if is_url else path, scheme if is_url else "shared", "", [], path=path)
    if scheme in STORES:
        if "@" in rest.partition("/")[0] or "?" in rest:
            raise SweepError(f"a {scheme}:// URL takes no user, password or query; they come from the environment")
        return Target(word.rstrip("/"), scheme, "", [], url=word.rstrip("/"))
    if scheme not in _SERVERS:
        raise SweepError(f"{scheme}:// is no storage of sheaf's; give {_FORMS}")
    kind = SERVED_FILE if urlsplit(word).path.endswith(".root") else _SERVERS[scheme]
    if kind == "xrootd" and not re.fullmatch(r"[^/]+//[^?]*", rest):
        raise SweepError(f"'{without_secrets(word)}' is not of the form root://SERVER//FOLDER, nor a .root file")
    return Target(without_secrets(word), kind, "", [], url=word)


def choose_targets(words: list[str], site: Site | None) -> list[Target]:
    """A word may be the name of one of the site's targets. No word stands for all of them that store something."""
    own = {name: target for name, target in (site.targets if site else {}).items() if target.kind != "null"}
    # The harness's own server only serves a folder.
    own = {name: target for name, target in own.items() if not (target.kind == "xrootd" and target.path)}
    if not (chosen := [own.get(word) or _target(word) for word in words] or list(own.values())):
        raise SweepError(f"name what to check: {_FORMS}")
    return list({target.name: target for target in chosen}.values())
