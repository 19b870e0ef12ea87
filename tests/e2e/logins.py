"""Stand-ins for what hands out credentials, and a gate that lets only those reach the cloud."""

import json
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

import replay_aws
import replay_azure
from replay import Replay, Reply


def new_secret() -> str:
    """It has signs that a form must encode, and a mark by which output can be searched."""
    return f"hush{secrets.token_hex(8)}+/&="


def assert_no_secret(*outputs: str) -> None:
    for output in outputs:
        assert "hush" not in output


@dataclass
class Grant:
    expires: float
    key_id: str = field(default_factory=lambda: "ASIA" + secrets.token_hex(8).upper())
    key: str = field(default_factory=new_secret)
    token: str = field(default_factory=new_secret)
    revoked: bool = False


class Gate:
    """Checks each call of a scene's cloud against the grants that it has issued."""

    def __init__(self, scene) -> None:
        self.grants: list[Grant] = []
        self.used: set[str] = set()
        self.refusals = 0
        self.life = 3600.0
        self._cloud, self._answer = scene.cloud, scene.cloud.answer
        self._aws = scene.recording["cloud"] == "aws"
        scene.cloud.answer = self._check

    def issue(self) -> Grant:
        self.grants.append(Grant(time.time() + self.life))
        return self.grants[-1]

    def revoke(self) -> None:
        for grant in self.grants:
            grant.revoked = True

    def _check(self, method: str, target: str, headers, body: bytes) -> Reply:
        shown = headers["X-Amz-Security-Token" if self._aws else "Authorization"]
        prefix = "" if self._aws else "Bearer "
        grant = next((each for each in self.grants if shown == prefix + each.token), None)
        if not grant or grant.revoked or grant.expires < time.time():
            self.refusals += 1
            if self._aws:
                return replay_aws.error_reply("elb", "ExpiredToken", "the token has expired", 403)
            return replay_azure.error_reply(401, "ExpiredAuthenticationToken", "it has expired")
        self.used.add(grant.key_id)
        if self._aws:
            self._resign(grant, method, target, headers, body)
        else:
            headers.replace_header("Authorization", f"Bearer {replay_azure.TOKEN}")
        return self._answer(method, target, headers, body)

    def _resign(self, grant: Grant, method: str, target: str, headers, body: bytes) -> None:
        """A signature by the grant's key becomes one that the replay accepts; no other does."""
        key_id, region, service, names, claimed = re.search(
            r"Credential=(\w+)/\d+/([^/]+)/([^/]+)/.*SignedHeaders=([^,]+),\s*Signature=(\w+)",
            headers["Authorization"],
        ).groups()

        def signature(key: str) -> str:
            signed = {name: headers[name] for name in names.split(";")}
            request = AWSRequest(method, self._cloud.url + target, signed, body)
            request.context["timestamp"] = headers["X-Amz-Date"]
            signer = SigV4Auth(Credentials(key_id, key), service, region)
            text = signer.string_to_sign(request, signer.canonical_request(request))
            return signer.signature(text, request)

        if (key_id, claimed) == (grant.key_id, signature(grant.key)):
            headers.replace_header("X-Amz-Security-Token", replay_aws.SESSION_TOKEN)
            resigned = headers["Authorization"].replace(claimed, signature(replay_aws.SECRET))
            headers.replace_header("Authorization", resigned)


class StandIn(Replay):
    """Answers with `respond(method, target, headers, body)`. Its failed asserts fail the test."""

    def __init__(self, respond: Callable[..., Reply]) -> None:
        super().__init__(None, {})
        self._respond = respond

    def answer(self, method: str, target: str, headers, body: bytes) -> Reply:
        self.calls.append(f"{method} {target}")
        try:
            return self._respond(method, target, headers, body)
        except AssertionError as failure:
            self.violations.append(str(failure))
            return 400, {}, "a wrong request"

    def __exit__(self, *details) -> None:
        super().__exit__(*details)
        assert self.violations == []


def rotate(path: Path) -> str:
    """Swaps in a new token as the kubelet does, and returns it."""
    token, draft = new_secret(), path.with_suffix(".new")
    draft.write_text(token + "\n")
    draft.replace(path)
    return token


def install_command(path: Path, arguments: str, output: dict) -> None:
    """A program that prints `output` if it is given these arguments, and else fails."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"#!/bin/sh\n[ \"$*\" = '{arguments}' ] || exit 64\necho '{json.dumps(output)}'\n"
    )
    path.chmod(0o755)


def eks_kubeconfig(scene, cluster_name: str, *options: str) -> Path:
    """As `aws eks update-kubeconfig` writes it, with a stand-in for `aws`."""
    given = json.loads(scene.cluster.kubectl("config", "view", "--raw", "--flatten", "-o", "json"))
    version, words = "client.authentication.k8s.io/v1beta1", ["eks", "get-token", *options]
    command, path = scene.program.home / "bin/aws", scene.program.home / "eks-kubeconfig"
    status = {"token": given["users"][0]["user"]["token"]}
    install_command(
        command,
        " ".join(words),
        {"apiVersion": version, "kind": "ExecCredential", "status": status},
    )
    given["clusters"][0]["name"] = given["contexts"][0]["context"]["cluster"] = cluster_name
    given["users"][0]["user"] = {
        "exec": {"apiVersion": version, "command": str(command), "args": words}
    }
    path.write_text(json.dumps(given))
    return path


def assert_logged_in(result) -> None:
    """For a `check` of a recording in which all is well."""
    assert result.returncode == 0, result.stderr
    assert set(result.states().values()) == {"in-sync"}
    assert_no_secret(result.stdout, result.stderr)


def assert_refused(result, *parts: str) -> None:
    """Exit code 2, and one line with all of `parts`."""
    assert result.returncode == 2
    lines = [line for line in result.stderr.splitlines() if all(part in line for part in parts)]
    assert len(lines) == 1, result.stderr
    assert_no_secret(result.stdout, result.stderr)
