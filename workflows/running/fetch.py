"""Brings a file that a site names to the staging folder, and checks it against the checksum that the site gives."""

import hashlib
import http.client
import shutil
import urllib.request
import zlib
from pathlib import Path
from typing import Any

from ..config.errors import SweepError
from ..config.site import Site
from ..config.values import without_checksum
from ..services.programs import Shell
from .rooms import xrdcp

_CHUNK = 16 << 20
_SILENT_SECONDS = 120


def _checksum(path: Path, algorithm: str) -> int:
    with path.open("rb") as file:
        if algorithm == "sha256":
            return int.from_bytes(hashlib.file_digest(file, "sha256").digest())
        value = 1
        while chunk := file.read(_CHUNK):
            value = zlib.adler32(chunk, value)
        return value


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **options: Any) -> urllib.request.Request | None:
        """Python would send the proxy's password also to a server that it reaches without the proxy."""
        if request := super().redirect_request(*arguments, **options):
            request.remove_header("Proxy-authorization")
        return request


def _download(url: str, path: Path) -> None:
    opener = urllib.request.build_opener(_Redirects)
    try:
        with opener.open(url, timeout=_SILENT_SECONDS) as answer, path.open("wb") as file:
            shutil.copyfileobj(answer, file, _CHUNK)
            if answer.length:
                raise SweepError(f"{url} ended {answer.length} bytes early")
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        raise SweepError(f"{url} cannot be fetched: {getattr(error, 'reason', error)}") from None


def fetch(original: str, path: Path, site: Site, shell: Shell) -> None:
    """Makes `path` the file that `original` names. A file that is already here is only linked."""
    place, algorithm, expected = without_checksum(original)
    if place.startswith(("http://", "https://")):
        _download(place, path)
    elif "://" in place:
        start, name = xrdcp(site, path)
        shell.run([*start, place, name], f"xrdcp of {place}")
    elif Path(place).is_file():
        path.symlink_to(place)
    else:
        raise SweepError(f"the input {place} does not exist")
    if algorithm and (found := f"{_checksum(path, algorithm):x}") != expected.lstrip("0"):
        raise SweepError(f"{place} has the {algorithm} checksum {found}, and the site expects {expected}")
