"""One Dask worker with one thread. host.py starts it, and writes its settings to standard input."""

import asyncio
import json
import sys
from typing import Any

import dask.config
from distributed import Security, Worker


async def serve(settings: dict[str, Any]) -> None:
    async with Worker(
        settings["scheduler"],
        security=Security(**settings["security"]),
        nthreads=1,
        memory_limit=0,
        local_directory=settings["scratch"],
        death_timeout=settings["timeout"],
        dashboard=False,
        dashboard_address="127.0.0.1:0",
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    given = json.load(sys.stdin)
    with dask.config.set(given["config"]):
        asyncio.run(serve(given))
