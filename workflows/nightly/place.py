"""Which site the nightly checks, and where it keeps its files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from analysis.records.history import History

from ..config import documents
from ..config.errors import SweepError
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
        path = Path(folder).expanduser().resolve()
        if re.search("[$`]", str(path)):
            raise SweepError(f"ReFrame would expand the $ or ` in {path}; set SHEAF_NIGHTLY to another folder")
        return cls(site_file, path)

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
        return re.findall(r"\$\{?(\w+)", str(content))

    def plan(self) -> NightlyPlan:
        return NightlyPlan(self.site(), self.folder)
