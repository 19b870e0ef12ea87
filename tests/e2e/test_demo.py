"""deploy/demo, as a user runs it."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from program import CACHE, ROOT
from waiting import wait_for

FINDINGS = [
    ("shop", "web", "type"),
    ("shop", "api", "exposure"),
    ("awx", "awx-service", "annotation-lost"),
    ("awx", "awx-service", "exposure"),
    ("games", "lobby", "annotation-lost"),
    ("games", "lobby", "tags"),
    ("ingress", "ingress-nginx-controller", "annotation-lost"),
    ("ingress", "ingress-nginx-controller", "exposure"),
    ("ingress", "ingress-nginx-controller", "type"),
    ("shop", "checkout", "network-path"),
]


class User:
    """Has a kubeconfig and AWS files that no program could read without failing."""

    def __init__(self, lbdrift) -> None:
        self.home, self.tmp = lbdrift.home / "home", lbdrift.home / "tmp"
        self.tmp.mkdir()
        for name in (".kube/config", ".aws/config", ".aws/credentials"):
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text("[ not : valid")
        self.env = lbdrift.environment(
            {
                "HOME": self.home,
                "TMPDIR": self.tmp,
                "XDG_CACHE_HOME": CACHE.parent,
                "LBDRIFT": lbdrift.binary,
                "KUBECONFIG": self.home / ".kube/config",
                "AWS_PROFILE": "production",
            }
        )
        self._files = self._home_files()

    def _home_files(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.home.rglob("*")}

    def demo(self, *words: str) -> subprocess.Popen:
        return subprocess.Popen(
            [ROOT / "deploy/demo", *words],
            env=self.env,
            text=True,
            process_group=0,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def processes(self) -> dict[int, str]:
        """Those whose environment names this user's TMPDIR, as all of the demo's do."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if bytes(self.tmp) in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
            except OSError:
                continue
        return found

    def assert_nothing_is_left(self) -> None:
        assert self.processes() == {}
        assert list(self.tmp.iterdir()) == []
        assert self._home_files() == self._files


@pytest.fixture
def user(lbdrift):
    user = User(lbdrift)
    yield user
    for pid in user.processes():
        os.kill(pid, signal.SIGKILL)


def assert_shows_every_case(output: str) -> None:
    for namespace, name, check in FINDINGS:
        assert re.search(rf"Warning +LoadBalancerDrift +Service/{name} +{check}:", output), output
        assert (
            f'lbdrift_finding{{namespace="{namespace}",service="{name}",check="{check}"' in output
        )
    assert output.count("lbdrift_finding{") == len(FINDINGS), output
    assert re.search(r"X> Nodes' firewall +sg-", output), output


def test_the_demo_shows_each_case_and_leaves_nothing(user):
    demo = user.demo()
    output = demo.communicate(timeout=300)[0]
    assert demo.returncode == 0, output
    assert_shows_every_case(output)
    user.assert_nothing_is_left()


def test_keep_leaves_it_running_and_its_advice_works(user):
    demo = user.demo("--keep")
    output = demo.communicate(timeout=300)[0]
    assert demo.returncode == 0, output
    commands = re.findall(r"^   (/\S+ .*)", output, re.MULTILINE)
    assert len(commands) == 6, output
    for command in commands:
        done = subprocess.run(
            command, shell=True, env=user.env, capture_output=True, text=True, timeout=120
        )
        assert done.returncode in (0, 1) and "shop" in done.stdout, (command, done)
    os.kill(int(re.search(r"kill (\d+)", output)[1]), signal.SIGTERM)
    wait_for(lambda: not user.processes(), "the demo to stop")
    user.assert_nothing_is_left()


@pytest.mark.parametrize(("words", "running"), [((), "kube-controller"), (("--keep",), "etcd")])
def test_ctrl_c_cleans_up(user, words, running):
    demo = user.demo(*words)
    wait_for(lambda: running in user.processes().values(), running, 240)
    os.killpg(demo.pid, signal.SIGINT)
    output = demo.communicate(timeout=60)[0]
    assert demo.returncode == 130 and "Traceback" not in output, output
    user.assert_nothing_is_left()
