"""Reaching the API server: kubeconfigs as people have them, a Pod's token, and what goes wrong."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from api_relay import Relay, Tunnel, status
from cluster import TOKEN
from kube import Kube, rule
from program import Result, tool
from sealed import refusing_url
from three_services import (
    SHORT_WATCHES,
    assert_recovered,
    drift_spare,
    start,
    three_services,
    wait_for_first_verdicts,
)

EXEC_V1 = "client.authentication.k8s.io/v1"


@pytest.fixture
def scene(stage):
    return stage("aws/nlb-in-capitals")


def check_with(scene, user: dict, cluster: dict | None = None) -> Result:
    place = {"server": scene.cluster.url, "certificate-authority": str(scene.cluster.certificate)}
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
        "clusters": [{"name": "k", "cluster": place | (cluster or {})}],
        "users": [{"name": "u", "user": user}],
    }
    (scene.program.home / "config").write_text(json.dumps(config))
    return scene.check("--kubeconfig", "config")


def assert_works(result: Result) -> None:
    assert (result.returncode, result.checks("shop/web")) == (1, {"type"})


def assert_one_line(result: Result, *parts: str) -> None:
    """A progress line may come before it, on a slow machine."""
    *progress, line = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert not [each for each in progress if "error" in each or "API server" in each]
    assert len(progress) <= 1
    assert [part for part in parts if part not in line] == [], line
    assert "SECRET" not in result.stderr


def encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


def plugin(home: Path, script: str, **fields) -> dict:
    (home / "login").write_text(f"#!/bin/sh\n{script}\n")
    (home / "login").chmod(0o755)
    return {"exec": {"apiVersion": EXEC_V1, "command": "./login", **fields}}


def test_a_list_of_kubeconfigs_is_merged_as_kubectl_does(scene, tmp_path):
    for folder in ("work", "home"):
        (tmp_path / folder).mkdir()
    shutil.copy(scene.cluster.certificate, tmp_path / "work/ca.crt")
    (tmp_path / "home/token").write_text(f"{TOKEN}\r\n")
    (tmp_path / "home/config").write_text(
        "current-context: mine\nclusters: null\n"
        "contexts: [{name: mine, context: {cluster: lab, user: me, namespace: shop}}]\n"
        "users: [{name: me, user: {tokenFile: token}}]\n"
    )
    (tmp_path / "work/config").write_text(
        "current-context: other\nusers: [{name: me, user: {token: SECRET}}]\n"
        f"clusters: [{{name: lab, cluster: {{server: '{scene.cluster.url}/',"
        " certificate-authority: ca.crt}}]\n"
    )
    env = {"KUBECONFIG": "absent::home/config:work/config"}
    assert_works(scene.run("check", "-o", "json", env=env, without=("--kubeconfig",)))


def test_a_proxy_and_a_server_name_lead_to_a_private_address(scene):
    with Tunnel(scene.cluster) as tunnel:
        route = {"server": "https://api.invalid:6443", "proxy-url": tunnel.url}
        assert_works(check_with(scene, {"token": TOKEN}, route | {"tls-server-name": "kubernetes"}))
        assert tunnel.targets == {"api.invalid:6443"}
        assert_one_line(check_with(scene, {"token": TOKEN}, route), "api.invalid", "not trusted")


def test_a_plugin_is_run_once_with_its_arguments_and_variables(scene, tmp_path):
    user = plugin(
        tmp_path,
        """echo "$KUBERNETES_EXEC_INFO" >> runs; echo '{"status": {"token": "'"$1$END"'"}}'""",
        args=[TOKEN[:3]],
        env=[{"name": "END", "value": TOKEN[3:]}],
    )
    assert_works(check_with(scene, user))
    assert json.loads((tmp_path / "runs").read_text()) == {
        "kind": "ExecCredential",
        "apiVersion": EXEC_V1,
        "spec": {"interactive": False},
    }


def test_a_client_certificate_may_be_a_file_or_data_or_a_plugins(stage, tmp_path):
    certificate, key = tmp_path / "ann.crt", tmp_path / "ann.key"
    making = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    subject = ["-subj", "/CN=ann/O=system:masters"]
    subprocess.run(
        [tool("openssl"), *making.split(), *subject, "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    printed = {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}
    (tmp_path / "printed").write_text(json.dumps({"status": printed}))
    with Kube(f"--client-ca-file={certificate}") as cluster:
        scene = stage("aws/nlb-in-capitals", cluster=cluster)
        assert_works(check_with(scene, {"client-certificate": "ann.crt", "client-key": "ann.key"}))
        assert_works(
            check_with(
                scene,
                {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)},
                {
                    "certificate-authority": None,
                    "certificate-authority-data": encoded(cluster.certificate),
                },
            )
        )
        assert_works(check_with(scene, plugin(tmp_path, "cat printed")))
        assert_one_line(
            check_with(scene, {"client-certificate": "ann.crt", "client-key": str(cluster.key)}),
            'kubeconfig config: user "u": client-key:',
            "not the key of the client certificate",
        )


def test_a_pod_follows_its_rotating_token(stage, tmp_path):
    scene = stage(three_services())
    cluster, account = scene.cluster, tmp_path / "account"
    cluster.service_account([rule("*", "*", "*")])
    first, second = cluster.token("default/lbdrift"), cluster.token("default/lbdrift")
    account.mkdir()
    shutil.copy(cluster.certificate, account / "ca.crt")
    (account / "token").write_text(first)
    with Relay(cluster) as relay:
        pod = SHORT_WATCHES | {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(relay.server_port),
            "LBDRIFT_SERVICE_ACCOUNT_DIR": account,
        }
        with start(scene, env=pod, without=("--kubeconfig",)) as sidecar:
            wait_for_first_verdicts(sidecar)
            (account / "next").write_text(second)
            (account / "next").replace(account / "token")
            relay.fault = lambda r: (401, json.dumps(status(401))) if r.token == first else None
            sidecar.wait_for(lambda: relay.count(lambda r: r.token == second), "the new token")
            drift_spare(cluster)
            assert_recovered(sidecar)
            assert first not in sidecar.log


def test_each_way_of_not_getting_in_gives_one_line(scene, tmp_path):
    assert_one_line(scene.check("--kubeconfig", "absent"), "kubeconfig", "absent")
    (tmp_path / "broken").write_text("users:\n- name: u\n  user: {token: SECRET\n")
    assert_one_line(scene.check("--kubeconfig", "broken"), "kubeconfig broken:")
    nowhere = refusing_url("https")
    assert_one_line(check_with(scene, {"token": "SECRET"}, {"server": nowhere}), nowhere)
    assert_one_line(
        check_with(scene, {"token": "SECRET"}), 'config: user "u"', "refused the credential"
    )
    assert_one_line(
        check_with(scene, {"token": "SECRET"}, {"certificate-authority": None}), "not trusted"
    )
    assert_one_line(check_with(scene, plugin(tmp_path, "echo SECRET")), "exec", "ExecCredential")
    assert_one_line(check_with(scene, plugin(tmp_path, "exit 3")), "./login", "exit code 3")
    absent = plugin(tmp_path, "", command="absent-login", installHint="Ask\nthe platform team.")
    assert_one_line(check_with(scene, absent), "absent-login", "Ask the platform team.")


def test_a_denial_names_the_permission_and_nodes_need_none(scene):
    blind = scene.cluster.service_account([rule("list", "nodes")], "default/blind")
    assert_one_line(scene.check("--kubeconfig", blind), "RBAC verb list on services")
    reader = scene.cluster.service_account([rule("get,list", "services,namespaces,events")])
    assert_works(scene.check("--kubeconfig", reader))


@pytest.mark.parametrize("body", ["<html>Sign in</html>", '{"kind":"Status","metadata":{}}'])
def test_a_strange_reply_is_not_an_empty_cluster(scene, body):
    with Relay(scene.cluster) as relay:
        relay.fault = lambda request: (200, body) if request.lists("services") else None
        result = scene.check("--kubeconfig", relay.kubeconfig)
    assert_one_line(result, "list services", "not a Kubernetes list")


def test_a_list_starts_over_when_its_second_page_has_expired(scene):
    for index in range(101):
        scene.cluster.create(
            {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": {"namespace": "default", "name": f"headless-{index}"},
                "spec": {"type": "ExternalName", "externalName": "example.com"},
            }
        )
    expiries = [(410, json.dumps(status(410)))]
    with Relay(scene.cluster) as relay:
        relay.fault = lambda r: expiries.pop() if expiries and "continue" in r.query else None
        assert_works(scene.check("--kubeconfig", relay.kubeconfig))
    pages = [request.query for request in relay.requests if request.lists("services")]
    assert [(page["limit"], "continue" in page) for page in pages] == [
        ("100", False),
        ("100", True),
    ] * 2


def test_a_page_that_is_too_large_is_asked_for_in_parts(scene):
    huge = (200, " " * (33 << 20))
    with Relay(scene.cluster) as relay:
        relay.fault = lambda r: huge if r.lists("services") and r.query["limit"] == "100" else None
        assert_works(scene.check("--kubeconfig", relay.kubeconfig))
