"""The ways to get the program: from source, the .deb, the tarball and the image."""

import os
import re
import shlex
from pathlib import Path

import pytest

from builds import FUZZ, RELEASE, SANITIZED
from deployed import attempt, in_cluster, output
from program import ROOT, Program, tool
from scene import Setting
from sidecar import Sidecar

INSTALLED = {
    "bin/lbdrift",
    "bin/kubectl-lbdrift",
    "share/man/man1/lbdrift.1",
    "share/bash-completion/completions/lbdrift",
    "share/doc/lbdrift/copyright",
    "share/doc/lbdrift/docs/checks.md",
    "share/lbdrift/chart/Chart.yaml",
    "share/lbdrift/rights/aws-policy.json",
}


def files_in(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def assert_works(prefix: Path, stage) -> None:
    """The installed files are there, and the program finds a wrong type as a kubectl plugin."""
    assert INSTALLED - files_in(prefix) == set()
    scene = stage("aws/nlb-in-capitals")
    kubectl = Setting(Program(tool("kubectl"), scene.program.home), scene.cluster, scene.cloud)
    result = kubectl.run("lbdrift", "check", "-A", "-o", "json", env={"PATH": prefix / "bin"})
    assert (result.returncode, result.checks("shop/web")) == (1, {"type"})


def package(release_build: Path, folder: Path, generator: str, pattern: str) -> Path:
    config = release_build / "CPackConfig.cmake"
    output(["cpack", "--config", config, "-G", generator, "-B", folder], folder)
    (made,) = folder.glob(pattern)
    return made


def test_built_from_a_git_url_and_installed_elsewhere_it_works(stage, tmp_path):
    # A repository of the files as they are now, so that work in progress is what gets tested.
    origin = tmp_path / "origin.git"
    output(["git", "init", "--bare", origin], tmp_path)
    git = ["git", "-C", ROOT, f"--git-dir={origin}", f"--work-tree={ROOT}"]
    output([*git, "add", "--all"], tmp_path)
    output([*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"], tmp_path)

    for command in (
        f"git clone {origin.as_uri()} source",
        "cmake -S source -B build",
        f"cmake --build build --parallel {os.cpu_count()}",
        "cmake --install build --prefix installed",
    ):
        output(shlex.split(command), tmp_path)
    assert "CMOCKA" not in (tmp_path / "build/CMakeCache.txt").read_text()
    output(["rm", "-rf", "source", "build"], tmp_path)
    assert_works(tmp_path / "installed", stage)


def test_the_docs_build_leaves_the_demos_folder_alone():
    """CMake refuses a folder that another generator has configured."""
    (folder,) = re.findall(r"cmake -S \. -B (\S+)", (ROOT / "docs/install.md").read_text())
    assert ROOT / folder not in {build.folder for build in (FUZZ, RELEASE, SANITIZED)}


def test_the_deb_names_its_libraries_and_works(release_build, stage, tmp_path):
    deb = package(release_build, tmp_path, "DEB", "lbdrift_*.deb")
    depends = re.findall(r"[a-z][\w-]+", output(["dpkg-deb", "--field", deb, "Depends"], tmp_path))
    assert {"ca-certificates", "libc-ares2", "libcjson1", "libc6"} <= set(depends)
    output(["dpkg-deb", "--extract", deb, "root"], tmp_path)
    assert_works(tmp_path / "root/usr", stage)


def test_the_tarball_works_wherever_it_is_unpacked(release_build, stage, tmp_path):
    tarball = package(release_build, tmp_path, "TGZ", "lbdrift-*.tar.gz")
    output(["tar", "-xf", tarball, "--one-top-level=prefix", "--strip-components=1"], tmp_path)
    assert_works(tmp_path / "prefix", stage)


@pytest.mark.parametrize(
    ("option", "evidence"),
    [
        pytest.param("--dynamic", r"FLAGS_1.* PIE", id="position independent"),
        pytest.param("--dynamic", r"BIND_NOW", id="bound at start"),
        pytest.param("--segments", r"GNU_RELRO", id="read-only relocations"),
        pytest.param("--segments", r"GNU_STACK.* RW ", id="no executable stack"),
        pytest.param("--dyn-syms", r"__stack_chk_fail", id="stack protector"),
        pytest.param("--dyn-syms", r"__\w+printf_chk", id="fortified"),
    ],
)
def test_the_release_build_is_hardened(release_build, tmp_path, option, evidence):
    assert re.search(
        evidence, output(["readelf", "--wide", option, release_build / "lbdrift"], tmp_path)
    )


@pytest.fixture
def image(release_build, tmp_path) -> Path:
    root = tmp_path / "image"
    output([ROOT / "deploy/image/rootfs", release_build / "lbdrift", root], tmp_path)
    return root


def test_the_image_is_small_with_certificates_and_no_other_program(image, tmp_path):
    files = files_in(image)
    assert sum((image / file).stat().st_size for file in files) < 25_000_000
    assert {file for file in files if "bin/" in file} == {"usr/bin/lbdrift"}
    assert "BEGIN CERTIFICATE" in (image / "etc/ssl/certs/ca-certificates.crt").read_text()
    assert {"usr/share/doc/libc6/copyright", "var/lib/dpkg/status.d/libcjson1"} < files

    again = attempt([ROOT / "deploy/image/rootfs", image / "usr/bin/lbdrift", image], tmp_path)
    assert (again.returncode, again.stderr) == (2, f"rootfs: {image} is not empty\n")


def entering(image: Path) -> list:
    """The command that runs the Containerfile's entry point in `image`, as its user."""
    recipe = (ROOT / "deploy/image/Containerfile").read_text()
    user, group = re.search(r"^USER (\d+):(\d+)$", recipe, re.MULTILINE).groups()
    entry_point = re.search(r'^ENTRYPOINT \["(.*)"\]$', recipe, re.MULTILINE)[1]
    assert "RUN deploy/image/rootfs " in recipe
    assert user != "0"
    if os.geteuid() == 0:
        enter = ["/usr/sbin/chroot", f"--userspec={user}:{group}"]
    else:
        enter = ["/usr/bin/unshare", f"--map-user={user}", f"--map-group={group}", "--root"]
    return [*enter, image, entry_point]


def test_the_image_reads_a_file_that_powershell_wrote(image, tmp_path):
    manifest = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
    (image / "web.yaml").write_text(manifest, encoding="utf-16")
    (image / "web.yaml").chmod(0o644)
    done = attempt([*entering(image), "lint", "-o", "json", "-f", "/web.yaml"], tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_image_does_the_main_job_read_only_and_not_as_root(image, stage, tmp_path):
    scene = stage("aws/nlb-in-capitals")
    permissions = (ROOT / "deploy/sidecar/common/objects/rbac.yaml").read_text()
    scene.cluster.kubectl("create", "serviceaccount", "default")
    scene.cluster.kubectl(
        "apply", "-f", "-", stdin=permissions.replace(": controller", ": default")
    )
    secrets = image / "var/run/secrets/kubernetes.io/serviceaccount"
    variables = in_cluster(scene.cluster, "default/default", secrets)
    words, variables = scene.invocation(("run", "--leader-elect"), variables, ("--kubeconfig",))
    # By name, so that the image's resolver is used too.
    variables["KUBERNETES_SERVICE_HOST"] = "localhost"
    (image / "etc/hosts").write_text("127.0.0.1 localhost\n")

    enter = entering(image)
    container = Program(Path(enter[0]), tmp_path)
    output(["chmod", "-R", "a-w,a+rX", image], tmp_path)
    try:
        with Sidecar(container, scene.cluster, [*enter[1:], *words], variables) as run:
            run.wait_for_event("shop/web", "LoadBalancerDrift", "type:")
            assert run.findings() == {("shop/web", "type")}
    finally:
        output(["chmod", "-R", "u+w", image], tmp_path)
