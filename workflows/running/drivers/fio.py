"""fio: what one node can write sequentially, with the final sync inside the time."""

from ...config.documents import Json
from ...config.errors import SweepError
from .base import CeilingDriver, Outcome


class Fio(CeilingDriver):
    def command(self) -> list[str]:
        ran = self.parameters
        options = {
            "name": "ceiling",
            "rw": "write",
            "ioengine": "psync",
            "bs": ran["block_size"],
            "size": ran["block_size"] * self.blocks,
            "numjobs": ran["threads"],
            "direct": int(ran["mode"] == "direct"),
            "fallocate": "native" if ran["mode"] == "preallocated" else "none",
            "end_fsync": 1,
            **({"runtime": ran["seconds"]} if "seconds" in ran else {}),
            "output-format": "json",
            "output": self.REPORT,
        }
        return [*self.launched("fio"), "--thread", "--group_reporting", *(f"--{k}={v}" for k, v in options.items())]

    def parse(self, report: Json) -> Outcome:
        (job,) = report["jobs"]
        if job["error"]:
            raise SweepError(f"fio reports error {job['error']}")
        written = {key: job["write"][key] for key in ("io_bytes", "bw_bytes", "runtime")}
        seconds = written["io_bytes"] / written["bw_bytes"]
        return Outcome(seconds, written["io_bytes"], {"fio": report["fio version"].removeprefix("fio-")}, written)
