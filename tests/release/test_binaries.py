"""The static binaries at work: amd64 in a root with no shared library, and arm64 under qemu."""

import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from logins import assert_logged_in, assert_refused
from program import ROOT, Program
from released import VERSION, script, unsealed
from scene import Setting
from sealed import free_port
from test_network import TlsFront
from waiting import wait_for

# The end-to-end tests of what the dynamic binary takes from modules and files of its host.
NEED_THE_HOST = {
    "test_lint.py": "utf",
    "test_azure.py": "utf",
    "test_credentials_azure.py": "a_certificate_signs",
    "test_network.py": "authority or extra_bundle or https_proxy_carries",
}


@pytest.fixture(scope="session", params=["amd64", "arm64"])
def either(request, binary, prefixes, tmp_path_factory):
    if request.param == "amd64":
        return binary
    # The binary is static, so the libraries here are only qemu's, and of no use to it.
    path = tmp_path_factory.mktemp("qemu") / "lbdrift"
    return script(path, f'exec qemu-aarch64 "{prefixes["arm64"]}/bin/lbdrift" "$@"')


def test_it_has_the_releases_version(either, tmp_path):
    assert VERSION in Program(either, tmp_path).run("--version").stdout.split()


def test_it_reads_utf16_old_pkcs12_and_extra_authorities(either):
    wanted = " or ".join(f"({name} and ({words}))" for name, words in NEED_THE_HOST.items())
    files = [ROOT / "tests/e2e" / name for name in NEED_THE_HOST]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-rp", *files, "-k", wanted]
    passed = unsealed(*command, env=os.environ | {"LBDRIFT": str(either)})
    for case in ("[utf-16]", "[pkcs12 -legacy]", "[AWS_CA_BUNDLE]"):
        assert case in passed


def test_it_passes_a_sample_of_the_recordings(either):
    folders = [each for each in (ROOT / "tests/conformance/recordings").iterdir() if each.is_dir()]
    sample = [path for folder in folders for path in sorted(folder.glob("*.json"))[::12]]
    summary = unsealed(ROOT / "tests/conformance/run", either, *sample).splitlines()[-1]
    assert len(sample) >= 20 and summary == f"{len(sample)} passed, 0 failed"


@pytest.mark.parametrize(
    "bundle",
    [
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    ],
)
def test_it_finds_the_authorities_where_a_distribution_keeps_them(
    stage, in_bare_root, tmp_path, bundle
):
    scene = stage("aws/nlb-default")
    with TlsFront(urlsplit(scene.cloud.url).port, tmp_path) as front:
        env = {"AWS_ENDPOINT_URL": f"https://localhost:{front.port}"}
        nowhere = Setting(Program(in_bare_root(), tmp_path), scene.cluster, scene.cloud)
        assert_refused(nowhere.check(env=env), "/etc/ssl/certs/ca-certificates.crt")
        there = Program(in_bare_root("--ro-bind", front.ca_file, bundle), tmp_path)
        assert_logged_in(Setting(there, scene.cluster, scene.cloud).check(env=env))


def test_it_listens_on_a_name_though_nsswitch_names_an_absent_module(stage, in_bare_root, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hosts").write_text("127.0.0.1 metrics.test\n")
    (tmp_path / "etc/nsswitch.conf").write_text("hosts: myhostname [UNAVAIL=return] files\n")
    scene, port = stage("aws/nlb-default"), free_port()
    words, env = scene.invocation(("run", f"--listen=metrics.test:{port}"))
    command = [in_bare_root("--ro-bind", tmp_path / "etc", "/etc"), *words]

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=scene.program.environment(env)) as process:
        try:
            wait_for(listens)
        finally:
            process.kill()
