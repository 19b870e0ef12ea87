"""The files in dist/."""

import json
import os
import re
import shutil

import pytest

from deployed import attempt, output
from program import CACHE, ROOT, tool
from released import ARCHITECTURES, CHART, IMAGE, SBOM, VERSION, release, unsealed
from test_packages import assert_works


def test_the_checksums_cover_every_file(dist):
    checked = output(["sha256sum", "--check", "--strict", "SHA256SUMS"], dist)
    tarballs = {f"lbdrift-{VERSION}-linux-{arch}.tar.gz" for arch in ARCHITECTURES}
    assert set(re.findall(r"^(.*): OK$", checked, re.M)) == tarballs | {IMAGE, CHART, SBOM}


@pytest.mark.parametrize(("arch", "machine"), [("amd64", "X86-64"), ("arm64", "AArch64")])
def test_the_binary_is_small_static_and_hardened(prefixes, tmp_path, arch, machine):
    binary = prefixes[arch] / "bin/lbdrift"
    assert binary.stat().st_size <= 8_000_000
    headers = output(["readelf", "--wide", "--headers", "--dynamic", binary], tmp_path)
    for evidence in (machine, r"FLAGS_1.* NOW PIE", "GNU_RELRO", r"GNU_STACK.* RW "):
        assert re.search(evidence, headers)
    assert not re.search(r"INTERP|NEEDED|TEXTREL|\.symtab", headers)

    content = binary.read_bytes()
    assert [path for path in (CACHE, ROOT) if f"{path}/".encode() in content] == []
    # glibc has these checks in any case, so look for lbdrift's own calls of them.
    calls = output(["nm", "-u", ROOT / f"build-static-{arch}/liblbdrift_core.a"], tmp_path)
    assert "__stack_chk_fail" in calls and re.search(r"__\w+printf_chk", calls)


def test_the_tarball_works_as_a_plugin_and_has_the_libraries_licences(prefixes, stage):
    assert_works(prefixes["amd64"], stage)
    licences = prefixes["amd64"] / "share/doc/lbdrift/licenses"
    for name in ("libc6/copyright", "libcurl4/copyright", "common-licenses/LGPL-2.1"):
        assert (licences / name).stat().st_size > 0


def test_the_sbom_names_the_versions_that_are_linked(dist, prefixes):
    versions = {
        each["name"]: each["version"].partition("-")[0]
        for each in json.loads((dist / SBOM).read_text())["components"]
    }
    assert set(versions) == {
        *("openssl", "curl", "glibc", "c-ares", "cjson", "expat", "libev", "libyaml", "zlib")
    }
    for prefix in prefixes.values():
        content = (prefix / "bin/lbdrift").read_bytes()
        assert f"OpenSSL {versions['openssl']} ".encode() in content
        assert f"\0{versions['curl']}\0".encode() in content


def test_the_packaged_chart_renders_as_its_folder_does(dist, tmp_path):
    values = ["--set", "prometheusRule.enabled=true,grafanaDashboard.enabled=true"]
    packaged, folder = (
        output([tool("helm"), "template", "lbdrift", chart, *values], tmp_path)
        for chart in (dist / CHART, ROOT / "deploy/chart")
    )
    assert packaged == folder
    assert f'image: "lbdrift:{VERSION}"' in packaged


def test_a_run_from_another_folder_gives_the_same_checksums(dist, tmp_path):
    checkout = tmp_path / "another checkout"
    names = unsealed("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    for name in (name for name in names if (ROOT / name).is_file()):
        (checkout / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copy(ROOT / name, checkout / name)
    committed = unsealed("git", "log", "-1", "--format=%ct", cwd=ROOT).strip()
    env = {"SOURCE_DATE_EPOCH": committed, **os.environ, "TZ": "Asia/Tokyo", "CFLAGS": "-O0"}
    release(checkout=checkout, env=env, umask=0o077)
    assert (checkout / "dist/SHA256SUMS").read_text() == (dist / "SHA256SUMS").read_text()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--push"], "no option --push"),
        (["--output"], "needs a folder"),
        (["team"], "not a registry's name"),
        (["oci://localhost/team"], "not a registry's name"),
        (["localhost/a", "localhost/b"], "one registry"),
    ],
)
def test_a_wrong_argument_is_refused_at_once(tmp_path, words, said):
    done = attempt([ROOT / "deploy/release", *words], tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert said in done.stderr
