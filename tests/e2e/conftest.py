"""The fixtures of the end-to-end tests. A typical test:

    def test_a_wrong_type_is_reported(stage):
        scene = stage("aws/nlb-in-capitals")
        assert scene.check().checks("shop/web") == {"type"}
        with scene.sidecar() as sidecar:
            sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "type:")
            assert sidecar.findings() == {("shop/web", "type")}

program.py runs the binary, scene.py holds a staged recording, sidecar.py a running `lbdrift run`,
kube.py the API server's helpers, multiply.py builds large clusters, live_aws.py runs the real
controller on moto, and waiting.py polls.
"""

import contextlib
import os
from pathlib import Path

import pytest

from kube import Kube
from live_aws import LiveAws
from program import ROOT, Program
from scene import Scene, Setting, recording


@pytest.fixture(scope="session")
def binary() -> Path:
    """$LBDRIFT, or build/lbdrift."""
    path = Path(os.environ.get("LBDRIFT", ROOT / "build/lbdrift")).resolve()
    assert path.is_file(), f"{path} is not built; use tests/run, or set LBDRIFT"
    return path


@pytest.fixture(scope="session")
def release_build() -> Path:
    """The folder of a build without sanitizers: $LBDRIFT_RELEASE_BUILD, or build-release."""
    path = Path(os.environ.get("LBDRIFT_RELEASE_BUILD", ROOT / "build-release")).resolve()
    assert (path / "lbdrift").is_file(), (
        f"{path} is not built; use tests/run, or set LBDRIFT_RELEASE_BUILD"
    )
    return path


@pytest.fixture
def lbdrift(binary, tmp_path) -> Program:
    """The binary, sealed off, with tmp_path as its HOME and working directory. Needs no cluster."""
    return Program(binary, tmp_path)


@pytest.fixture(scope="session")
def session_cluster():
    """One API server for each pytest worker. Tests use `cluster`."""
    with Kube() as kube:
        yield kube


@pytest.fixture
def cluster(session_cluster) -> Kube:
    """The shared API server, emptied. Namespaces and CustomResourceDefinitions stay."""
    session_cluster.clear()
    return session_cluster


@pytest.fixture
def private_cluster():
    """An API server for this test alone, to stop and start. For other flags: `with Kube(*flags)`."""
    with Kube() as kube:
        yield kube


@pytest.fixture
def stage(request, lbdrift):
    """stage("azure/internal") or stage(a recording as a dict) gives a Scene.

    It empties the cluster first. Takes `cluster=` for a private one, and `page_size=` (400 for
    pages of real size). The test fails if lbdrift wrote to the cloud or broke one of its limits.
    """
    scenes = []
    with contextlib.ExitStack() as stack:

        def stage_one(
            recorded: str | dict, *, cluster: Kube | None = None, page_size: int = 2
        ) -> Scene:
            recorded = recording(recorded) if isinstance(recorded, str) else recorded
            scene = Scene(
                lbdrift, cluster or request.getfixturevalue("cluster"), recorded, page_size
            )
            stack.enter_context(scene.cloud)
            scenes.append(scene)
            return scene

        yield stage_one
    assert [violation for scene in scenes for violation in scene.cloud.violations] == []


@pytest.fixture
def live(lbdrift, cluster):
    """Like a Scene, but `live.cloud` is a LiveAws: the real controller, working on moto."""
    with LiveAws(cluster) as aws:
        yield Setting(lbdrift, cluster, aws)
