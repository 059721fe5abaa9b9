"""Prepares Dask workers, also those that join later, to read names from `route`."""

from distributed import Worker, WorkerPlugin

from sheaf.library import call


class EnableRoutes(WorkerPlugin):
    name = "sheaf-routes"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        call("sheaf_enable_routes")
