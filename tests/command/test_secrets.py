"""Made-up credentials stay where they belong, and no clean-up takes what sheaf did not make."""

import base64
import stat
from pathlib import Path

import pytest

from tests.command.support import error_of, listing, sheaf
from tests.command.web_server import NO_PROXY, make_certificate, web_server

pytestmark = pytest.mark.xdist_group("remote")
SECRET = "s3cr3t"
VARIABLES = {
    **NO_PROXY,
    **dict.fromkeys(["BEARER_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"], SECRET),
    "AWS_ENDPOINT_URL_S3": "",
    "SHEAF_VERBOSE": 1,
}


def with_secrets(url):
    return url.replace("://", f"://me:{SECRET}@") + f"?authz={SECRET}"


def assert_kept(*arguments, status=0, variables=None):
    """The secret is in nothing that the command prints or leaves."""
    result = sheaf(*arguments, status=status, variables=VARIABLES | (variables or {}))
    left = [str(path).encode() + (path.read_bytes() if path.is_file() else b"") for path in Path().rglob("*")]
    for text in (result.stdout.encode(), result.stderr.encode(), *left):
        assert SECRET.encode() not in text, arguments


def test_a_redirect_gets_no_credentials_and_nothing_keeps_them(events, tmp_path_factory):
    pem = make_certificate(tmp_path_factory.mktemp("tls") / "server.pem")
    with web_server(pem) as door, web_server(pem) as disk:
        door.moved_to, disk.files["/in.root"] = disk.url, events.path.read_bytes()
        variables = {"SSL_CERT_FILE": pem, "AWS_CA_BUNDLE": pem, "AWS_ENDPOINT_URL": door.url}
        kept = ("--cache", "cache", "--trace", "trace.csv", "--json", "record.json", "--gap-size", "1MB")
        for url in (f"{door.url}/in.root", with_secrets(f"{door.url}/in.root")):
            assert_kept("copy", url, "-o", "out.root", *kept, variables=variables)
        assert_kept("verify", with_secrets(f"{door.url}/other.root"), status=1, variables=variables)
        assert_kept("read", "s3://bucket/in.root", status=1, variables=variables)
    heard = "".join(door.heard)
    assert all(form in heard for form in (f"Bearer {SECRET}", f"authz={SECRET}", f"x-amz-security-token: {SECRET}"))
    assert disk.heard
    for form in (SECRET, base64.b64encode(f"me:{SECRET}".encode()).decode(), "uthorization"):
        assert form not in "".join(disk.heard)


def test_xrootd_keeps_them_out_of_messages_and_caches(xrootd, events):
    assert_kept("read", with_secrets(f"{xrootd}/{events.path.name}"), "--cache=cache", "--trace=t", "--json=r")
    assert_kept("read", with_secrets(f"{xrootd}/other.root"), status=1)


def test_a_url_that_is_refused_is_shown_without_them(events):
    """None of these gets as far as a connection."""
    for arguments in (
        ("read", with_secrets("gsiftp://127.0.0.1/in.root")),
        ("verify", events.path, with_secrets("https://127.0.0.1/in.root")),
        ("write", "--entries=1", "-o", f"s3://key:a/{SECRET}@bucket/out"),
        ("store", "list", f"s3://bucket/in?X-Amz-Signature={SECRET}"),
        ("env", "--dir=env", "--cache", f"s3://key:{SECRET}@bucket"),
    ):
        assert_kept(*arguments, status=2, variables={"AWS_ENDPOINT_URL": "none"})


def test_the_folder_of_sheaf_env_is_private_and_takes_no_settings_of_the_users():
    Path("home").mkdir()
    Path("home/.rootrc").write_text(f"Davix.S3.SecretKey: {SECRET}\n")
    variables = {"HOME": Path("home").absolute()}
    sheaf("env", "--dir", "env", variables=variables, umask=0)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (Path("env"), *Path("env").rglob("*"))} == {0o600, 0o700}
    assert "a .rootrc that is not sheaf's" in error_of("env", "--dir", "home", variables=variables, status=2)
    Path("env").chmod(0o1777)
    assert "others may write to" in error_of("env", "--dir", "env", variables=variables, status=2)


def test_clean_ups_leave_the_users_files_in_every_folder(events):
    sheaf("copy", events.path, "-o", "dir://place", "--cache", "place")
    sheaf("read", events.path, "--cache", "place", "--cache-kind", "journal")
    Path("place/sheaf-cache.1/mine").mkdir()
    folders = [Path("place"), *(path for path in Path("place").rglob("*") if path.is_dir())]
    mine = {folder / name for folder in folders for name in ("notes.txt", "1.tmp")}
    for path in {*mine, Path("place/sheaf-cache.1/mine/used")}:
        path.write_text("mine")
    sheaf("write", "-o", "dir://place", "--entries", 1)
    for command in (("cache", "prune", "--limit=1k"), ("cache", "clear"), ("store", "remove")):
        sheaf(*command, "dir://place")
    left = {path for path in Path("place").rglob("*") if path.is_file()}
    assert left == {*mine, Path("place/sheaf-cache.1/mine/used")}


@pytest.mark.parametrize("option", ["--json", "--trace"])
def test_a_forgotten_name_does_not_cost_an_input(events, option):
    Path("a.root").write_bytes(events.path.read_bytes())
    assert "would overwrite 'a.root'" in error_of("read", option, "a.root", events.path, status=2)
    assert Path("a.root").read_bytes() == events.path.read_bytes()
    assert listing() == ["a.root"]
