"""daos:// on the stand-in for libdaos, which tests/cpp/daos/stand_in.hpp describes. Nothing here has met DAOS."""

from tests.command.test_cpp import google_test


def test_the_stand_ins_rules_and_the_module(tmp_path):
    google_test("sheaf-daos-tests", tmp_path=tmp_path, variables={"TEST_TMPDIR": tmp_path})
