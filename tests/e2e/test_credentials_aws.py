"""Each source of AWS credentials, against a stand-in that checks the request."""

import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

import pytest

from logins import (
    Gate,
    Grant,
    StandIn,
    assert_logged_in,
    assert_no_secret,
    assert_refused,
    eks_kubeconfig,
    install_command,
    new_secret,
    rotate,
)
from replay_aws import KEY_ID, error_reply
from sealed import refusing_url
from waiting import wait_for

ROLE = "arn:aws:iam::123456789012:role/lbdrift"
NO_KEYS = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"])


@pytest.fixture
def scene(stage):
    return stage("aws/nlb-default")


@pytest.fixture
def gate(scene):
    return Gate(scene)


def keys(grant: Grant, token_name: str = "SessionToken") -> dict:
    return {
        "AccessKeyId": grant.key_id,
        "SecretAccessKey": grant.key,
        token_name: grant.token,
        "Expiration": datetime.fromtimestamp(grant.expires, UTC).isoformat(),
    }


def write_shared(home: Path, name: str, text: str) -> None:
    (home / ".aws").mkdir(exist_ok=True)
    (home / ".aws" / name).write_bytes(text.encode())


def sts(gate: Gate, tokens: list[str]) -> StandIn:
    """Notes each token in `tokens`."""

    def respond(method, _target, headers, body):
        form = dict(parse_qsl(body.decode()))
        tokens.append(form.pop("WebIdentityToken"))
        assert (method, headers["Authorization"]) == ("POST", None)
        assert headers["Content-Type"] == "application/x-www-form-urlencoded"
        assert form == {
            "Action": "AssumeRoleWithWebIdentity",
            "Version": "2011-06-15",
            "RoleArn": ROLE,
            "RoleSessionName": "lbdrift",
        }
        text = "".join(f"<{name}>{escape(v)}</{name}>" for name, v in keys(gate.issue()).items())
        for name in ("Credentials", f"{form['Action']}Result", f"{form['Action']}Response"):
            text = f"<{name}>{text}</{name}>"
        return 200, {}, text

    return StandIn(respond)


def web_identity(url: str, token_file: Path) -> dict:
    return NO_KEYS | {
        "AWS_ENDPOINT_URL_STS": url,
        "AWS_ROLE_ARN": ROLE,
        "AWS_WEB_IDENTITY_TOKEN_FILE": token_file,
    }


def test_web_identity_is_renewed_early_with_the_rotated_token(scene, gate, tmp_path):
    gate.life, tokens, path = 8, [], tmp_path / "token"
    first = rotate(path)
    with sts(gate, tokens) as server:
        env = web_identity(server.url, path)
        with scene.sidecar("--log-level", "debug", env=env) as sidecar:
            sidecar.wait_for(lambda: gate.used, "a call")
            gate.life, second = 3600, rotate(path)
            sidecar.wait_for(lambda: second in tokens and len(gate.used) > 1, "a renewal")
    assert tokens[0] == first
    assert gate.refusals == 0
    assert_no_secret(sidecar.log)


def test_keys_that_expire_in_mid_run_are_replaced_unnoticed(scene, gate, tmp_path):
    rotate(tmp_path / "token")
    with (
        sts(gate, []) as server,
        scene.sidecar(env=web_identity(server.url, tmp_path / "token")) as sidecar,
    ):
        sidecar.wait_for_sweeps(1)
        gate.revoke()
        sidecar.wait_for(lambda: len(gate.used) == 2, "a call with new keys")
        sidecar.wait_for_sweeps(1)
        assert set(sidecar.states()) == {"in-sync"}
    assert len(gate.grants) == 2
    assert "ExpiredToken" not in sidecar.log


@pytest.mark.parametrize("echo", [False, True])
def test_a_refusal_by_sts_is_one_line_and_asked_for_once(scene, tmp_path, echo):
    token = rotate(tmp_path / "token")
    refusal = error_reply("elb", "AccessDenied", token if echo else "Not authorized", 403)
    with StandIn(lambda *_: refusal) as server:
        result = scene.check(env=web_identity(server.url, tmp_path / "token"))
    assert_refused(result, ROLE, "HTTP 403", "" if echo else "AccessDenied: Not authorized")
    assert len(server.calls) == 1
    assert scene.cloud.calls == []


def test_a_missing_token_file_is_named(scene, tmp_path):
    assert_refused(scene.check(env=web_identity(refusing_url(), tmp_path / "gone")), "/gone")


def test_a_profile_saved_on_windows_gives_its_keys(scene, gate, tmp_path):
    grant = gate.issue()
    lines = [
        "\ufeff[default]",
        "aws_access_key_id = wrong",
        "[work]  # mine",
        f"aws_access_key_id = {grant.key_id}",
        f"AWS_SECRET_ACCESS_KEY={grant.key}",
        f"aws_session_token = {grant.token} ",
    ]
    write_shared(tmp_path, "credentials", "\r\n".join(lines))
    assert_logged_in(scene.check(env=NO_KEYS | {"AWS_PROFILE": "work"}))


def test_a_credential_process_is_run(scene, gate, tmp_path):
    command = tmp_path / "my tools/keys"
    install_command(command, "--for $USER", {"Version": 1} | keys(gate.issue()))
    write_shared(tmp_path, "config", f'[default]\ncredential_process = "{command}" --for $USER\n')
    assert_logged_in(scene.check(env=NO_KEYS))


def test_an_sso_profile_goes_through_the_aws_cli(scene, gate, tmp_path):
    write_shared(tmp_path, "config", "[profile sso]\nsso_account_id = 1\nsso_role_name = Read\n")
    env = NO_KEYS | {"AWS_PROFILE": "sso", "PATH": tmp_path / "bin"}
    assert_refused(scene.check(env=env), 'profile "sso"', '"aws"', "not installed")

    arguments = "configure export-credentials --format process --profile sso"
    install_command(tmp_path / "bin/aws", arguments, {"Version": 1} | keys(gate.issue()))
    assert_logged_in(scene.check(env=env))


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_sigterm_ends_a_credential_process_that_hangs(scene, tmp_path):
    noted = tmp_path / "pid"
    line = f"sh -c 'echo $$ >{noted}; exec sleep 600'"
    write_shared(tmp_path, "config", f"[default]\ncredential_process = {line}\n")
    with scene.sidecar(env=NO_KEYS, ready=False) as sidecar:
        pid = sidecar.wait_for(lambda: noted.exists() and noted.read_text(), "the process")
        assert is_running(int(pid))
    wait_for(lambda: not is_running(int(pid)), "the end of the process")


def test_pod_identity_shows_the_token_file(scene, gate, tmp_path):
    token = rotate(tmp_path / "token")

    def agent(method, target, headers, _body):
        assert (method, target, headers["Authorization"]) == ("GET", "/v1/credentials", token)
        return 200, {}, json.dumps(keys(gate.issue(), "Token"))

    with StandIn(agent) as server:
        env = NO_KEYS | {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{server.url}/v1/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": tmp_path / "token",
        }
        assert_logged_in(scene.check(env=env))
    assert len(server.calls) == 1


def test_instance_metadata_is_asked_with_a_session_and_no_proxy(scene, gate):
    session, roles = new_secret(), "/latest/meta-data/iam/security-credentials/"

    def metadata(method, target, headers, _body):
        if (method, target) == ("PUT", "/latest/api/token"):
            assert 1 <= int(headers["x-aws-ec2-metadata-token-ttl-seconds"]) <= 21600
            return 200, {}, session
        assert (method, headers["x-aws-ec2-metadata-token"]) == ("GET", session)
        if target == roles:
            return 200, {}, "node-role\n"
        assert target == roles + "node-role"
        return 200, {}, json.dumps({"Code": "Success"} | keys(gate.issue(), "Token"))

    with StandIn(metadata) as server:
        env = NO_KEYS | {"AWS_EC2_METADATA_SERVICE_ENDPOINT": server.url + "/"}
        assert_refused(scene.check(env=env), "no AWS credentials", "AWS_PROFILE")
        assert server.calls == []
        env |= {"AWS_EC2_METADATA_DISABLED": None, "http_proxy": refusing_url(), "NO_PROXY": None}
        assert_logged_in(scene.check(env=env | {"HTTPS_PROXY": None}))


def test_a_pod_without_a_role_is_told_to_restart(scene):
    env = NO_KEYS | {"AWS_EC2_METADATA_DISABLED": None, "KUBERNETES_SERVICE_HOST": "127.0.0.1"}
    assert_refused(scene.check(env=env), "no AWS credentials", "kubectl rollout restart")


def config_with_role(scene, account: str) -> tuple[str, Path]:
    path = scene.program.home / "cloud.conf"
    path.write_text(f"[Global]\nRoleARN = arn:aws:iam::{account}:role/controller\n")
    return "--cloud-config", path


def sts_of_caller(gate: Gate, refusal=None) -> StandIn:
    """The caller has the replay's usual keys, which the gate refuses, and is in 111111111111."""

    def respond(_method, _target, headers, body):
        form = dict(parse_qsl(body.decode()))
        assert f"Credential={KEY_ID}/" in headers["Authorization"]
        assert "/sts/aws4_request" in headers["Authorization"]
        text = "<Account>111111111111</Account>"
        if form["Action"] == "AssumeRole":
            assert form["RoleArn"] == "arn:aws:iam::123456789012:role/controller"
            if refusal:
                return refusal
            issued = keys(gate.issue()).items()
            text = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in issued)
            text = f"<Credentials>{text}</Credentials>"
        for name in (f"{form['Action']}Result", f"{form['Action']}Response"):
            text = f"<{name}>{text}</{name}>"
        return 200, {}, text

    return StandIn(respond)


def test_the_cloud_configs_role_is_assumed_in_another_account(scene, gate):
    flags = config_with_role(scene, "123456789012")
    with sts_of_caller(gate) as server:
        assert_logged_in(scene.check(*flags, env={"AWS_ENDPOINT_URL_STS": server.url}))
    assert (len(gate.used), gate.refusals, len(server.calls)) == (1, 0, 2)

    with sts_of_caller(gate, error_reply("elb", "AccessDenied", "no", 403)) as server:
        result = scene.check(*flags, env={"AWS_ENDPOINT_URL_STS": server.url})
    assert_refused(result, "RoleARN", "role/controller", "sts:AssumeRole")


def test_the_cloud_configs_role_is_left_alone_in_the_callers_account(scene):
    assert_logged_in(scene.check(*config_with_role(scene, "123456789012")))
    assert [call for call in scene.cloud.calls if "sts" in call] == ["sts:GetCallerIdentity"]


def test_a_profile_that_overrides_the_kubeconfigs_is_pointed_out(scene, gate, tmp_path):
    grant = gate.issue()
    entry = (
        f"aws_access_key_id={grant.key_id}\naws_secret_access_key={grant.key}\n"
        f"aws_session_token={grant.token}\n"
    )
    write_shared(tmp_path, "credentials", f"[prod]\n{entry}[test]\n{entry}")
    flags = "--kubeconfig", eks_kubeconfig(scene, "prod", "--profile", "prod")
    for profile, warnings in (("test", 1), ("prod", 0), (None, 0)):
        result = scene.check(*flags, env=NO_KEYS | {"AWS_PROFILE": profile})
        assert_logged_in(result)
        assert result.stderr.count('"test" from AWS_PROFILE') == warnings
        assert result.stderr.count("kubeconfig's") == warnings
