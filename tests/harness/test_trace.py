"""What a record keeps of a read trace."""

import json

import pytest

from workflows.config.errors import SweepError
from workflows.running import trace

from .made_up import write


def test_a_trace_is_condensed_by_request_and_file(tmp_path):
    rows = """version,time,seconds,rank,source,from,request,offset,size
1,0.3,0.1,0,a,origin,3,100,20
1,0.1,0.1,0,a,origin,1,900,10
1,0.2,0.1,0,"b,c",origin,2,0,5
1,0.3,0.1,0,a,origin,3,50,30
1,0.4,0.1,0,a,cache,4,0,1000
1,0.5,0.1,0,a,origin,5,60,7
"""
    found = json.loads(json.dumps(trace.condense(write(tmp_path / "trace.csv", rows))))
    assert [found[key] for key in ("requests", "parts", "bytes", "forward_bytes")] == [4, 5, 72, 22]
    assert (found["shown"]["file"], found["shown"]["offset"]) == ([0, 1, 0, 0, 0], [900, 0, 100, 50, 60])
    with pytest.raises(SweepError, match="the trace has version 2"):
        trace.condense(write(tmp_path / "trace.csv", rows.replace("\n1,", "\n2,")))
