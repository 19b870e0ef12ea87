"""The released image: unpacked and run by other people's tools, and pushed to a registry."""

import hashlib
import json
import os
import re
import socket
import uuid
from pathlib import Path

import pytest

from deployed import attempt, in_cluster, output
from program import CACHE, ROOT, Result, tool
from released import ARCHITECTURES, IMAGE, SBOM, VERSION, release
from sealed import free_port, kill, sealed_environment, spawn
from test_packages import (  # noqa: F401 - these run on the released image too
    files_in,
    test_the_image_does_the_main_job_read_only_and_not_as_root,
    test_the_image_reads_a_file_that_powershell_wrote,
)
from waiting import wait_for


def unpack(source: str, arch: str, folder: Path) -> Path:
    """Returns the bundle for runc."""
    single, bundle = f"{folder}/single-{arch}:it", folder / f"bundle-{arch}"
    copy = ["skopeo", f"--override-arch={arch}", "copy", "--src-tls-verify=false"]
    output([*copy, source, f"oci:{single}"], folder)
    rootless = ["--rootless"] if os.geteuid() else []
    output(["umoci", "unpack", *rootless, "--image", single, bundle], folder)
    return bundle


@pytest.fixture
def image(dist, tmp_path) -> Path:
    return unpack(f"oci-archive:{dist / IMAGE}", "amd64", tmp_path) / "rootfs"


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_holds_the_tarballs_binary_certificates_and_no_library(dist, prefixes, tmp_path, arch):
    root = unpack(f"oci-archive:{dist / IMAGE}", arch, tmp_path) / "rootfs"
    programs = {name for name in files_in(root) if (root / name).read_bytes()[:4] == b"\x7fELF"}
    assert programs == {"usr/bin/lbdrift"}
    assert (root / "usr/bin/lbdrift").read_bytes() == (prefixes[arch] / "bin/lbdrift").read_bytes()
    bundle = (root / "etc/ssl/certs/ca-certificates.crt").read_text()
    assert bundle.splitlines().count("-----BEGIN CERTIFICATE-----") > 100


def test_its_settings_are_the_containerfiles(dist, tmp_path):
    inspected = output(["skopeo", "inspect", "--config", f"oci-archive:{dist / IMAGE}"], tmp_path)
    config = json.loads(inspected)["config"]
    recipe = dict(
        re.findall(r"^(\w+) (.*)", (ROOT / "deploy/image/Containerfile").read_text(), re.M)
    )
    del config["Labels"]
    assert config == {
        "User": recipe["USER"],
        "Env": [recipe["ENV"]],
        "ExposedPorts": {f"{recipe['EXPOSE']}/tcp": {}},
        "Entrypoint": json.loads(recipe["ENTRYPOINT"]),
        "Cmd": json.loads(recipe["CMD"]),
    }


def test_under_runc_it_checks_a_cluster(image, stage, tmp_path):
    scene = stage("aws/nlb-in-capitals")
    permissions = (ROOT / "deploy/sidecar/common/objects/rbac.yaml").read_text()
    scene.cluster.kubectl("create", "serviceaccount", "default")
    scene.cluster.kubectl(
        "apply", "-f", "-", stdin=permissions.replace(": controller", ": default")
    )
    secrets = image / "var/run/secrets/kubernetes.io/serviceaccount"
    variables = in_cluster(scene.cluster, "default/default", secrets)
    words, variables = scene.invocation(("check", "-A", "-o", "json"), variables, ("--kubeconfig",))

    config = json.loads((image.parent / "config.json").read_text())
    process = config["process"]
    assert os.geteuid() or process["user"]["uid"] == 65532
    environment = scene.program.environment(variables | {"HOME": "/"})
    process["args"][1:], process["terminal"] = words, False
    process["env"] = [f"{name}={value}" for name, value in environment.items()]
    config["root"]["readonly"] = True
    # The cluster and the cloud are on the host's loopback.
    linux = config["linux"]
    linux["namespaces"] = [each for each in linux["namespaces"] if each["type"] != "network"]
    (image.parent / "config.json").write_text(json.dumps(config))

    runc = ["/usr/sbin/runc", "--root", tmp_path / "runc", "run", "--bundle", image.parent]
    done = attempt([*runc, f"lbdrift-{uuid.uuid4()}"], tmp_path)
    result = Result(done.returncode, done.stdout, done.stderr)
    assert (result.returncode, result.checks("shop/web")) == (1, {"type"})


def test_a_scanner_finds_openssl_and_curl_in_the_image_and_the_sbom(dist, image, tmp_path):
    syft = ["env", "SYFT_CHECK_FOR_APP_UPDATE=false", CACHE / "syft/bin/syft"]
    for command, names in (
        (["scan", "--from", "dir", image], {"libssl3", "libcurl4"}),
        (["convert", dist / SBOM], {"openssl", "curl"}),
    ):
        found = json.loads(output([*syft, *command, "-o", "json"], tmp_path))["artifacts"]
        assert names < {each["name"] for each in found}


@pytest.fixture
def registry(tmp_path):
    port = free_port()
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(tmp_path / "storage")}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    (tmp_path / "registry.json").write_text(json.dumps(config))
    words = [CACHE / "registry/docker-registry", "serve", tmp_path / "registry.json"]
    server = spawn(words, tmp_path / "registry.log", sealed_environment(tmp_path))

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listens)
        yield f"127.0.0.1:{port}/team"
    finally:
        kill(server)


def test_the_pushed_chart_installs_the_pushed_image(dist, registry, tmp_path):
    said = release("--output", tmp_path / "dist", "--plain-http", registry)
    name = f"{registry}/lbdrift:{VERSION}"
    pushed, built = (
        output(["skopeo", "inspect", "--raw", "--tls-verify=false", source], tmp_path)
        for source in (f"docker://{name}", f"oci-archive:{dist / IMAGE}")
    )
    assert pushed == built
    assert f"{name}@sha256:{hashlib.sha256(pushed.encode()).hexdigest()}" in said
    for arch in ARCHITECTURES:
        assert (unpack(f"docker://{name}", arch, tmp_path) / "rootfs/usr/bin/lbdrift").is_file()

    chart = [f"oci://{registry}/charts/lbdrift", "--version", VERSION, "--plain-http"]
    assert f'image: "{name}"' in output([tool("helm"), "template", "lbdrift", *chart], tmp_path)
