"""sheaf compiles, installs and starts. Every other check uses the result."""

import reframe as rfm
from reframe.core.builtins import run_before

from workflows.nightly.bases import Check, tonight


@rfm.simple_test
class Build(Check):
    descr = "Builds the checkout, or starts the sheaf that the site names"
    local = True

    @run_before("run")
    def choose_command(self) -> None:
        night = tonight()
        log, outcome = night.folder / "logs" / "build.log", night.step_path("build", "outcome")
        self.run_step("build", night.place.site_file, night.place.folder, night.prefix, log, outcome)

    def judge(self) -> None:
        tonight().outcome("build")
