"""Recorded Azure state behind the Resource Manager read API and the client-secret login."""

import json
import re
import threading
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from replay import Replay, Reply

CLIENT_ID, SECRET, TOKEN = (
    "11111111-2222-3333-4444-555555555555",
    "replay~secret+value&=",
    "replay-access-token",
)
TENANT = "99999999-8888-7777-6666-555555555555"
TRAFFIC_READS = r"/providers/microsoft\.(compute|insights/metrics|network/(virtualnetworks|routetables|networkinterfaces))"


def json_reply(status: int, document: dict) -> Reply:
    return status, {"Content-Type": "application/json; charset=utf-8"}, json.dumps(document)


def error_reply(status: int, code: str, message: str) -> Reply:
    return json_reply(status, {"error": {"code": code, "message": message}})


class AzureReplay(Replay):
    def client_setup(self, scratch: Path) -> tuple[list[str], dict[str, str]]:
        """The flags and environment that point lbdrift here."""
        # Replaced in one step, as a command that another thread started may be reading it.
        config, draft = scratch / "azure.json", scratch / f"azure.{threading.get_ident()}"
        draft.write_text(
            json.dumps(
                self.settings["cloudConfig"]
                | {
                    "tenantId": TENANT,
                    "aadClientId": CLIENT_ID,
                    "aadClientSecret": SECRET,
                    "useManagedIdentityExtension": False,
                    "useInstanceMetadata": False,
                }
            )
        )
        draft.replace(config)
        flags = [
            "--cloud",
            "azure",
            "--cloud-config",
            str(config),
            "--cluster-name",
            self.settings["clusterName"],
            "--azure-endpoint",
            self.url,
        ]
        return flags, {"AZURE_AUTHORITY_HOST": self.url}

    def answer(self, method: str, target: str, headers, body: bytes) -> Reply:
        url = urlsplit(target)
        path, query = unquote(url.path).lower().rstrip("/"), dict(parse_qsl(url.query))
        login = re.fullmatch(rf"/{TENANT}/oauth2(/v2\.0)?/token", path)
        if fault := self.note("login" if login else f"{method} {path}"):
            return fault
        if login:
            return self._login(dict(parse_qsl(body.decode())))
        if method != "GET":
            self.violations.append(f"{method} {url.path} is not a read")
            return error_reply(403, "AuthorizationFailed", "this identity may only read")
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            return error_reply(
                401, "InvalidAuthenticationToken", "the access token is missing or wrong"
            )
        if "api-version" not in query:
            return error_reply(400, "MissingApiVersionParameter", "api-version is required")
        if re.search(TRAFFIC_READS, path) and not self.settings.get("traffic"):
            return error_reply(403, "AuthorizationFailed", f"this identity may not read {url.path}")
        resources = {identifier.lower(): resource for identifier, resource in self.state.items()}
        if path in resources:
            return json_reply(200, resources[path])
        if child := re.fullmatch(
            r"(.+/providers/microsoft\.network/[^/]+/[^/]+)/([^/]+)(?:/([^/]+))?", path
        ):
            if child[2] == "subnets" and not child[3]:
                return self._collection(resources, path, url.path, query)
            return self._child(resources.get(child[1]), child[2], child[3])
        group = re.search(r"/resourcegroups/([^/]+)", path)
        if group and group[1] not in self._groups(resources):
            return error_reply(
                404, "ResourceGroupNotFound", f"resource group '{group[1]}' could not be found"
            )
        if path.count("/") % 2 == 0:
            return error_reply(404, "ResourceNotFound", f"{url.path} was not found")
        return self._collection(resources, path, url.path, query)

    @staticmethod
    def _child(parent: dict | None, collection: str, name: str | None) -> Reply:
        members = {
            key.lower(): value for key, value in (parent or {}).get("properties", {}).items()
        }.get(collection, [])
        if parent and name is None:
            return json_reply(200, {"value": members})
        for member in members:
            if member["name"].lower() == name:
                return json_reply(200, member)
        return error_reply(
            404, "NotFound" if parent else "ResourceNotFound", f"{collection}/{name} was not found"
        )

    def _groups(self, resources: dict) -> set[str]:
        configured = {
            value.lower()
            for key, value in self.settings["cloudConfig"].items()
            if key.lower().endswith("resourcegroup")
        }
        return configured | {identifier.split("/")[4] for identifier in resources}

    @staticmethod
    def _login(form: dict[str, str]) -> Reply:
        if (form.get("grant_type"), form.get("client_id"), form.get("client_secret")) != (
            "client_credentials",
            CLIENT_ID,
            SECRET,
        ):
            return json_reply(
                401, {"error": "invalid_client", "error_description": "wrong client id or secret"}
            )
        return json_reply(200, {"token_type": "Bearer", "expires_in": 3599, "access_token": TOKEN})

    def _collection(
        self, resources: dict, path: str, raw_path: str, query: dict[str, str]
    ) -> Reply:
        def in_scope(identifier: str) -> bool:
            parent = identifier.rsplit("/", 1)[0]
            return path in (parent, re.sub(r"/resourcegroups/[^/]+", "", parent))

        members = [
            resource for identifier, resource in sorted(resources.items()) if in_scope(identifier)
        ]
        start = int(query.get("$skiptoken", 0))
        starts_empty = (
            self.page_size == 2 and "$skiptoken" not in query
        )  # an empty page is not always the last
        end = start if starts_empty else start + self.page_size
        page = {"value": members[start:end]}
        if end < len(members):
            page["nextLink"] = (
                f"{self.url}{raw_path}?api-version={query['api-version']}&%24skiptoken={end}"
            )
        return json_reply(200, page)
