"""The real sheaf, as if it had the strategy relay, the store tape:// and the option burst_size. It renames its own."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

words = sys.argv[1:]
given = dict(itertools.pairwise(words))
told = {"strategy": "relay"} if given.get("--strategy") == "relay" else {}
if "--burst-size" in given:
    told["burst_size"] = int(given["--burst-size"])
    del words[words.index("--burst-size") : words.index("--burst-size") + 2]
shelf = f"dir://{os.environ['SHELF']}"
real = ["send-metadata" if word == "relay" else word.replace("tape://shelf", shelf) for word in words]
if status := subprocess.call(["sheaf", *real]):
    sys.exit(status)
if "--json" in given:
    path = Path(given["--json"])
    record = json.loads(path.read_text())
    record.get("settings", {}).update(told)
    if "layout" in record and any(word.startswith("tape://") for word in words):
        record["layout"]["file_system"] = "tape"
    path.write_text(json.dumps(record))
