"""Each way to log in to Azure, against a stand-in that checks the request."""

import base64
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from certificates import Certificate
from logins import (
    Gate,
    StandIn,
    assert_logged_in,
    assert_no_secret,
    assert_refused,
    install_command,
    new_secret,
    rotate,
)
from program import tool
from replay_azure import CLIENT_ID, TENANT, json_reply
from sealed import refusing_url

AUDIENCE = "https://management.core.windows.net"
TOKEN_PATH = f"/{TENANT}/oauth2/v2.0/token"
APPLICATION = {"tenantId": TENANT, "aadClientId": CLIENT_ID}


@pytest.fixture
def scene(stage):
    return stage("azure/internal")


@pytest.fixture
def gate(scene):
    return Gate(scene)


def config(scene, **who) -> tuple[str, Path]:
    """The flag for an azure.json in which `who` is all that there is about credentials."""
    path = scene.program.home / "azure.json"
    place = {
        key: value
        for key, value in scene.cloud.settings["cloudConfig"].items()
        if not key.lower().startswith(("aad", "tenant", "usemanaged", "userassigned"))
    }
    path.write_text(json.dumps(place | who))
    return "--cloud-config", path


def entra(gate: Gate, check_proof: Callable[[dict], None], audience: str = AUDIENCE) -> StandIn:
    def respond(method, target, headers, body):
        form = dict(parse_qsl(body.decode()))
        assert (method, target) == ("POST", TOKEN_PATH)
        assert headers["Content-Type"] == "application/x-www-form-urlencoded"
        assert (form.pop("grant_type"), form.pop("client_id")) == ("client_credentials", CLIENT_ID)
        assert form.pop("scope") == f"{audience}/.default"
        check_proof(form)
        return json_reply(200, {"access_token": gate.issue().token, "expires_in": int(gate.life)})

    return StandIn(respond)


def assertion_in(form: dict) -> str:
    assert set(form) == {"client_assertion_type", "client_assertion"}
    assert form["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
    return form["client_assertion"]


def test_workload_identity_is_renewed_early_and_after_a_refusal(scene, gate, tmp_path):
    gate.life, tokens, path = 8, [], tmp_path / "token"
    first = rotate(path)
    with entra(gate, lambda form: tokens.append(assertion_in(form))) as server:
        env = {
            "AZURE_AUTHORITY_HOST": server.url + "/",
            "AZURE_TENANT_ID": TENANT,
            "AZURE_CLIENT_ID": CLIENT_ID,
            "AZURE_FEDERATED_TOKEN_FILE": path,
        }
        flags = config(scene, aadClientId="msi", useManagedIdentityExtension=True)
        with scene.sidecar(*flags, "--log-level", "debug", env=env) as sidecar:
            sidecar.wait_for(lambda: gate.used, "a call")
            gate.life, second = 3600, rotate(path)
            sidecar.wait_for(lambda: second in tokens and len(gate.used) > 1, "a renewal")
            assert (tokens[0], gate.refusals) == (first, 0)

            used = len(gate.used)
            gate.revoke()
            sidecar.wait_for(lambda: len(gate.used) > used, "a call with a new token")
            sidecar.wait_for_sweeps(1)
            assert set(sidecar.states()) == {"in-sync"}
    assert_no_secret(sidecar.log)


def test_a_secret_gets_a_token_for_the_sovereign_cloud(scene, gate):
    secret, forms = new_secret(), []
    with entra(gate, forms.append, "https://management.core.chinacloudapi.cn") as server:
        env = {"AZURE_AUTHORITY_HOST": server.url, "AZURE_CLIENT_SECRET": secret + "\n"}
        flags = config(scene, cloud="AzureChinaCloud", aadClientSecret="old", **APPLICATION)
        assert_logged_in(scene.check(*flags, env=env))
    assert forms == [{"client_secret": secret}]


@pytest.mark.parametrize("echo", [False, True])
def test_a_refused_secret_is_one_line_and_asked_for_once(scene, echo):
    secret = new_secret()
    reason = f"AADSTS7000215: Invalid client secret {secret if echo else 'provided'}."
    with StandIn(lambda *_: json_reply(401, {"error_description": reason})) as server:
        flags = config(scene, aadClientSecret=secret, **APPLICATION)
        result = scene.check(*flags, env={"AZURE_AUTHORITY_HOST": server.url})
    assert_refused(result, "client secret", "HTTP 401", "" if echo else reason)
    assert len(server.calls) == 1


def test_a_redirect_takes_the_secret_nowhere(scene):
    with (
        StandIn(lambda *_: (200, {}, "")) as other,
        StandIn(lambda *_: (307, {"Location": other.url}, "")) as server,
    ):
        assert_refused(scene.check(env={"AZURE_AUTHORITY_HOST": server.url}), "redirect")
    assert other.calls == []


@pytest.mark.parametrize(
    ("identity", "parameter"),
    [("", None), (CLIENT_ID, "client_id"), ("/subscriptions/1/resourceGroups/a b", "msi_res_id")],
)
def test_managed_identity_is_asked_for_by_its_kind_of_id(scene, gate, identity, parameter):
    def metadata(method, target, headers, _body):
        url = urlsplit(target)
        expected = {"api-version": "2018-02-01", "resource": AUDIENCE}
        assert (method, url.path) == ("GET", "/metadata/identity/oauth2/token")
        assert dict(parse_qsl(url.query)) == expected | ({parameter: identity} if identity else {})
        assert headers["Metadata"] == "true"
        if len(server.calls) == 1:
            return 410, {}, "being updated"
        return json_reply(200, {"access_token": gate.issue().token, "expires_in": "86399"})

    with StandIn(metadata) as server:
        flags = config(scene, useManagedIdentityExtension=True, userAssignedIdentityID=identity)
        env = {"AZURE_POD_IDENTITY_AUTHORITY_HOST": server.url}
        assert_logged_in(scene.check(*flags, env=env))


def test_a_nodes_file_on_a_laptop_names_the_way_out(scene):
    flags = config(scene, useManagedIdentityExtension=True)
    env = {"AZURE_POD_IDENTITY_AUTHORITY_HOST": refusing_url()}
    assert_refused(scene.check(*flags, env=env), "managed identity", "AZURE_TOKEN_CREDENTIALS")


def verify_assertion(assertion: str, certificate: Certificate, url: str) -> None:
    def decode(text: str) -> bytes:
        assert not set(text) & set("+/=")
        return base64.urlsafe_b64decode(text + "==")

    header, claims, signature = map(decode, assertion.split("."))
    header, claims = json.loads(header), json.loads(claims)
    certificate.key.public_key().verify(
        signature,
        assertion.rpartition(".")[0].encode(),
        padding.PSS(padding.MGF1(hashes.SHA256()), 32),
        hashes.SHA256(),
    )
    assert header["alg"] == "PS256"
    assert decode(header["x5t#S256"]) == certificate.x509.fingerprint(hashes.SHA256())
    assert (claims["aud"], claims["iss"], claims["sub"]) == (url, CLIENT_ID, CLIENT_ID)
    assert claims["jti"]
    assert claims["nbf"] <= time.time() < claims["exp"] <= claims["nbf"] + 600


@pytest.mark.parametrize("form", ["pem", "pkcs12", "pkcs12 -legacy"])
def test_a_certificate_signs_an_assertion(scene, gate, tmp_path, form):
    certificate, path, password = Certificate("app.test"), tmp_path / "app.pem", new_secret()
    path.write_bytes(Certificate("issuer.test").pem + certificate.key_pem + certificate.pem)
    if form != "pem":
        source, path = path, tmp_path / "app.pfx"
        export = ["-export", "-in", source, "-out", path, "-passout", f"pass:{password}"]
        subprocess.run([tool("openssl"), *form.split(), *export], check=True)

    assertions = []
    with entra(gate, lambda proof: assertions.append(assertion_in(proof))) as server:
        env = {"AZURE_AUTHORITY_HOST": server.url}
        who = APPLICATION | {"aadClientCertPath": str(path)}
        flags = config(scene, aadClientCertPassword=password, **who)
        assert_logged_in(scene.check(*flags, env=env))
        if form == "pkcs12":
            assert_refused(scene.check(*config(scene, **who), env=env), "app.pfx", "password")
    [assertion] = assertions
    verify_assertion(assertion, certificate, server.url + TOKEN_PATH)


def test_az_serves_a_laptop_but_not_a_pod(scene, gate, tmp_path):
    flags, env = config(scene, tenantId=TENANT), {"PATH": tmp_path / "bin"}
    assert_refused(scene.check(*flags, env=env), "no Azure credentials", "az login")

    grant, subscription = gate.issue(), scene.cloud.settings["cloudConfig"]["subscriptionId"]
    install_command(
        tmp_path / "bin/az",
        f"account get-access-token -o json --resource {AUDIENCE} --subscription {subscription}",
        {"accessToken": grant.token, "expires_on": int(grant.expires)},
    )
    assert_logged_in(scene.check(*flags, env=env))
    in_pod = env | {"KUBERNETES_SERVICE_HOST": "127.0.0.1"}
    assert_refused(
        scene.check(*flags, env=in_pod),
        "no Azure credentials",
        "workload identity",
        "AZURE_TOKEN_CREDENTIALS=AzureCLICredential",
    )
    named = in_pod | {"AZURE_TOKEN_CREDENTIALS": "AzureCLICredential"}
    assert_logged_in(scene.check(*flags, env=named))
