"""Builds a large recording from one that has a single Service."""

import hashlib
import ipaddress
import json
import re
import uuid
from collections.abc import Callable

from cluster import short_uid

type Copier = Callable[[object], object]


def multiply(recorded: dict, count: int) -> dict:
    """`count` copies of the Service, as NAME-0, NAME-1..., each with its own load balancer.

    Made for a Service whose cloud resources are named by its controller, such as those of
    aws/nlb-default, aws/classic-default, aws-lbc/ip-targets-internet-facing, azure/public-default
    and azure/internal. The copies keep the original's findings. Stage it with page_size=400.
    """
    (name,) = recorded["expect"]["services"]
    return replicate(recorded, [f"{name}-{index}" for index in range(count)])


def replicate(recorded: dict, names: list[str]) -> dict:
    """As multiply(), with each copy's "namespace/name" given."""
    (service,) = (item for item in recorded["objects"] if item["kind"] == "Service")
    own_groups = [
        group["GroupId"]
        for group in recorded["state"].get("ec2", {}).get("SecurityGroups", [])
        if _names(service, [group["GroupName"], group.get("Tags")])
    ]
    copiers = [_copier(service, own_groups, index, name) for index, name in enumerate(names)]
    services = [copy(service) for copy in copiers]
    for each, name in zip(services, names, strict=True):
        each["metadata"]["namespace"], each["metadata"]["name"] = name.split("/")
    spread = _spread_aws if recorded["cloud"] == "aws" else _spread_azure
    (label,) = recorded["expect"]["services"].values()
    return recorded | {
        "objects": services,
        "state": spread(json.loads(json.dumps(recorded["state"])), service, copiers),
        "expect": recorded["expect"] | {"services": dict.fromkeys(names, label)},
    }


def _addresses(service: dict) -> list[str]:
    return [each["ip"] for each in service["status"]["loadBalancer"]["ingress"] if "ip" in each]


def _names(service: dict, part) -> bool:
    """Whether `part` of the cloud's state names the Service."""
    text, meta = json.dumps(part), service["metadata"]
    return short_uid(meta["uid"]) in text or '"{namespace}/{name}"'.format(**meta) in text


def _copier(service: dict, own_groups: list[str], index: int, new_name: str) -> Copier:
    """Rewrites everything in a document that must differ between two Services."""

    def scramble(text: str) -> str:
        return hashlib.sha256(f"{text}/{index}".encode()).hexdigest()[: len(text)]

    meta, spec = service["metadata"], service["spec"]
    name, uid = "{namespace}/{name}".format(**meta), str(uuid.UUID(scramble(meta["uid"])[:32]))
    ports = [
        port
        for port in (
            *(each.get("nodePort") for each in spec["ports"]),
            spec.get("healthCheckNodePort"),
        )
        if port
    ]
    changes = {
        meta["uid"]: uid,
        f"a{short_uid(meta['uid'])}": f"a{short_uid(uid)}",
        name: new_name,
    }
    changes |= {
        str(port): str(20000 + index * len(ports) + place) for place, port in enumerate(ports)
    }
    changes |= {group: f"sg-{scramble(group[3:])}" for group in own_groups}
    changes |= {
        address: str(ipaddress.ip_address(address) + index) for address in _addresses(service)
    }
    # The other hexadecimal words are the hashes in AWS's ARNs, names and host names.
    words = re.compile(
        rf"\b(?:{'|'.join(map(re.escape, changes))}|[0-9a-f]{{16}}|[0-9a-f]{{10}})\b"
    )
    return lambda part: json.loads(
        words.sub(lambda found: changes.get(found[0]) or scramble(found[0]), json.dumps(part))
    )


def _spread(items: list, is_own: Callable[[dict], bool], copiers: list[Copier]) -> list:
    own = [item for item in items if is_own(item)]
    return [item for item in items if item not in own] + [
        copy(item) for copy in copiers for item in own
    ]


def _spread_aws(state: dict, service: dict, copiers: list[Copier]) -> dict:
    def owns_group(group: dict) -> bool:
        return _names(service, [group["GroupName"], group.get("Tags")])

    for api in ("elb", "elbv2"):
        state[api] = _spread(state[api], lambda lb: _names(service, lb), copiers)
    groups = state["ec2"]["SecurityGroups"]
    for shared in (group for group in groups if not owns_group(group)):
        shared["IpPermissions"] = _spread(
            shared["IpPermissions"], lambda rule: _names(service, rule), copiers
        )
    state["ec2"]["SecurityGroups"] = _spread(groups, owns_group, copiers)
    return state


def _spread_azure(state: dict, service: dict, copiers: list[Copier]) -> dict:
    def is_own(resource: dict) -> bool:
        return _names(service, resource.get("id"))

    def spread_children(resource: dict) -> None:
        properties = resource.get("properties", {})
        for key, children in properties.items():
            if isinstance(children, list) and all(isinstance(child, dict) for child in children):
                for shared in (child for child in children if not is_own(child)):
                    spread_children(shared)
                properties[key] = _spread(children, is_own, copiers)
        # The controller lists the addresses of Services with equal ports in one firewall rule.
        if (address := properties.get("destinationAddressPrefix")) in _addresses(service):
            del properties["destinationAddressPrefix"]
            properties["destinationAddressPrefixes"] = [copy(address) for copy in copiers]

    for shared in (resource for resource in state.values() if not is_own(resource)):
        spread_children(shared)
    return {resource["id"]: resource for resource in _spread(list(state.values()), is_own, copiers)}
