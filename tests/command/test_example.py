import re
import textwrap

import uproot

from tests.command.support import SOURCE, run


def test_the_example_writes_what_it_says():
    run("example-write-events", ranks=2)
    with uproot.open("events.root") as file:
        assert file["Events"]["pt"].array().tolist() == [[25.0] * (i % 4) for i in range(1000)] * 2


def test_the_readme_shows_the_example_that_is_compiled():
    shown = re.search(r"```cpp\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL).group(1)
    assert textwrap.indent(shown, "  ") in (SOURCE / "examples/write_events.cpp").read_text()
