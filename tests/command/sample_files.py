"""Real files of other writers. They are not in the checkout, and the fixture `samples` skips without them."""

from tests.command.support import SOURCE

FOLDER = SOURCE.parent / "shared/samples"
NANOAOD = "nanoAOD_2015_CMS_Open_Data_ttbar.root"
IMPORTED = "cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root"
PHYSLITE = "uproot-physlite-rntuple_v1-0-0-0.root"
# Without the folder, one name is left to be skipped.
NAMES = sorted(path.name for path in FOLDER.glob("*.root")) or [NANOAOD]
