"""Real files of other writers. They are not in the checkout, and the fixture `samples` skips without them."""

from tests.command.support import SOURCE

FOLDER = SOURCE.parent / "shared/samples"
NANOAOD = "nanoAOD_2015_CMS_Open_Data_ttbar.root"
IMPORTED = "cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root"
PHYSLITE = "uproot-physlite-rntuple_v1-0-0-0.root"
EMPTY_BASKET = "uproot-issue-750.root"
BROKEN_CHAIN = "uproot-issue261.root"  # Readers find its one tree, but its keys do not follow each other.
WITHOUT_DICTIONARIES = ["uproot-issue-1043.root", "uproot-issue-40.root", "uproot-issue367b.root"]
# By name, as the folder may hold more than these tests know how to judge.
NAMES = [
    NANOAOD,
    IMPORTED,
    PHYSLITE,
    "ntpl001_staff_rntuple_v1-0-0-0.root",
    "test_extension_columns_rntuple_v1-0-0-0.root",
    "test_float_types_rntuple_v1-0-0-0.root",
    "test_index_multicluster_rntuple_v1-0-0-0.root",
    "test_multiple_representations_rntuple_v1-0-0-0.root",
    "test_nested_structs_rntuple_v1-0-0-0.root",
    "test_stl_containers_rntuple_v1-0-0-0.root",
    "uproot-HZZ.root",
    "uproot-hepdata-example.root",
]
