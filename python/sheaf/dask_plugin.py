"""Prepares Dask workers, also those that join later, to read names from `route`."""

import uuid

from distributed import Worker, WorkerPlugin

from sheaf.routes import enable_routes, route


class EnableRoutes(WorkerPlugin):
    """`urls` are those that their names do not hold whole, as they have a password or a query."""

    idempotent = True

    def __init__(self, urls: list[str]) -> None:
        self.urls = urls
        self.name = f"sheaf-routes-{uuid.uuid4()}" if urls else "sheaf-routes"

    def setup(self, worker: Worker) -> None:
        enable_routes()
        for url in self.urls:
            route(url)
