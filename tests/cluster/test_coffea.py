"""uproot and coffea on Dask workers, which read real servers and stores by URL alone."""

import json
import os
import shutil
import sys
import uuid
from pathlib import Path

import pytest
import uproot

from tests.command import sample_files

from .login_node import RADOS, S3, XROOTD, XROOTD_FOLDER, run


@pytest.mark.lengthy
def test_workers_count_the_muons_of_a_tree_and_of_datasets(tmp_path, monkeypatch):
    sample = sample_files.FOLDER / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    if not sample.exists():
        pytest.skip("the sample files are not in ../shared/samples")
    monkeypatch.chdir(tmp_path)
    served = shutil.copy(sample, XROOTD_FOLDER / f"{uuid.uuid4()}.root")
    stored = [f"{store}/{uuid.uuid4()}" for store in (RADOS, S3)]
    for url in stored:
        run("sheaf", "copy", sample, "-o", url)
    urls = [f"sheaf://{url}" for url in (f"{XROOTD}/{served.name}", *stored)]

    path = os.pathsep.join([f"{sys.prefix}/dask-awkward", os.environ["PYTHONPATH"]])
    script = Path(__file__).with_name("coffea_analysis.py")
    result = run("env", f"PYTHONPATH={path}", sys.executable, "-P", script, *urls, timeout=600)
    with uproot.open(sample) as file:
        muons = len(urls) * int(file["Events"]["nMuon"].array(library="np").sum())
    assert json.loads(result.stdout) == {"muons": [muons] * 4, "has_pyroot": False, "offline_requests": 0}
