"""Install micromamba from conda-forge under FOLDER, for machines without any conda installer."""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

MICROMAMBA = "micromamba=2.9.0"


async def fetch(folder: Path) -> None:
    """Solve for micromamba and link it into ``folder/micromamba``."""
    records = await solve(["conda-forge"], [MICROMAMBA], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=folder / "micromamba", cache_dir=folder / "cache", show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1])))
