"""Which site the nightly checks, and where it keeps its files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from analysis.records.history import History

from ..config import credentials, documents
from ..config.machine import usual_site
from ..config.site import Site, load_site, read_site
from .plan import NightlyPlan


@dataclass(frozen=True)
class Place:
    site_file: Path
    folder: Path

    @classmethod
    def find(cls, name: str | None = None) -> "Place":
        """`name` is ReFrame's --system. It wins over SHEAF_SITE, unless it is the name of that file."""
        file = os.environ.get("SHEAF_SITE")
        chosen = name if name and not (file and Path(file).stem == name) else file or usual_site()
        site_file = documents.locate(chosen, "site", Path()).absolute()
        folder = os.environ.get("SHEAF_NIGHTLY") or f"results/{site_file.stem}-nightly"
        return cls(site_file, documents.home_expanded(folder).resolve())

    @property
    def history(self) -> History:
        return History(self.folder)

    def site(self) -> Site:
        return load_site(str(self.site_file), self.folder)

    def variables(self) -> list[str]:
        """The environment variables that the site file, or one that it extends, has in its paths."""
        content = read_site(self.site_file)
        # Those under `variables` and `setup` may hold secrets, and are left to the login environment.
        content["environment"] |= {"variables": {}, "setup": []}
        content |= {"description": "", "caveat": ""}
        return [name for name in re.findall(r"\$\{?(\w+)", str(content)) if not credentials.is_secret(name)]

    def plan(self) -> NightlyPlan:
        return NightlyPlan(self.site(), self.folder)
