"""What single large things cost: Azure's security group, a Helm release, other people's groups."""

import base64
import copy
import gzip
import json
import math

from measures import (
    UNPACED,
    Row,
    at_most,
    check_once,
    forget_events,
    multiple,
    typical,
    wait_for_pass,
)
from meters import peak_memory
from nodes import address_after
from traffic_azure import resources
from world import World

CHART_LIMIT_MIB = 256
RELEASE_MIB = 27
FOREIGN_GROUPS, RULES_PER_GROUP = 2500, 60
EDITS = 3


def within(measure: str, mib: float, most: int) -> Row:
    return Row(measure, f"{mib:.3g} MiB", target=f"at most {most} MiB", met=mib <= most)


def with_owners_rules(state: dict, access: str, count: int, addresses: int) -> dict:
    """They come before the controller's rule, and name single addresses that do not merge."""
    state = copy.deepcopy(state)
    (group,) = resources(state, "networkSecurityGroups")
    rules = group["properties"]["securityRules"]
    rules[0]["properties"]["priority"] = 4000
    for index in range(count):
        sources = range(index * addresses, (index + 1) * addresses)
        properties = {
            "provisioningState": "Succeeded",
            "access": access,
            "direction": "Inbound",
            "priority": 100 + index,
            "protocol": "*",
            "sourcePortRange": "*",
            "destinationPortRange": "*",
            "sourceAddressPrefixes": [address_after("198.18.0.0", 2 * at) for at in sources],
            "destinationAddressPrefix": "*",
        }
        name = f"owner-{index}"
        rules.append(
            {"name": name, "id": f"{group['id']}/securityRules/{name}", "properties": properties}
        )
    return state


def cost_of_rules(world: World, count: int, addresses: int) -> tuple[float, float]:
    """Peak resident memory of `check` or `run`, and CPU of `check`. The worse of both lists."""
    plain, peaks, cpus = world.cloud.state, [], []
    for access in ("Allow", "Deny"):
        world.cloud.replace_state(with_owners_rules(plain, access, count, addresses))
        cost = typical(lambda: check_once(world, f"-A {UNPACED}"))
        with (
            world.running(f"{UNPACED} --interval 1s") as sidecar,
            peak_memory(sidecar.process.pid) as peak,
        ):
            wait_for_pass(world, sidecar)
            sidecar.wait_for_sweeps(1)
        peaks += [cost.resident, peak.resident]
        cpus.append(cost.cpu)
    world.cloud.replace_state(plain)
    return max(peaks), max(cpus)


def block_list(world: World, _options):
    peak, _ = cost_of_rules(world, 400, 1)
    yield within("Peak resident memory with 400 rules of the owner's", peak, 32)


def many_rules(world: World, _options):
    few, many = 100, 1000
    (base_peak, base_cpu), (peak, cpu) = (cost_of_rules(world, n, 4) for n in (few, many))
    yield within(f"Peak resident memory with {many:,} rules of 4 addresses", peak, 48)
    n_log_n = round(many * math.log(many) / (few * math.log(few)))
    yield multiple(
        "That memory, for ten times the rules", peak, base_peak, "MiB", "a tenth", n_log_n
    )
    yield multiple("CPU of `check -A`, the same", cpu, base_cpu, "s", "a tenth", n_log_n)


def large_release(service: str) -> dict:
    """Its last value is an annotation that the Service lacks, so a finding proves a whole read."""
    namespace, name = service.split("/")
    tenant = {
        "enabled": True,
        "replicas": 2,
        "resources": {"limits": {"cpu": 1, "memory": "1Gi"}},
        "ports": [80, 443],
        "env": [{"name": "MODE", "value": "prod"}],
    }
    compact = {"separators": (",", ":")}
    count = (RELEASE_MIB << 20) // len(json.dumps({"t100000": tenant}, **compact)[:-1])
    lost = {"external-dns.alpha.kubernetes.io/ttl": "60"}
    rendered = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}}
    release = {
        "name": name,
        "namespace": namespace,
        "version": 1,
        "info": {"status": "deployed"},
        "chart": {"values": {}},
        "config": {
            "tenants": {f"t{100_000 + index}": tenant for index in range(count)},
            "service": {"annotations": lost},
        },
        "manifest": f"---\n{json.dumps(rendered)}\n",
    }
    packed = base64.b64encode(gzip.compress(json.dumps(release, **compact).encode(), 6))
    labels = {"owner": "helm", "name": name, "version": "1", "status": "deployed"}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "helm.sh/release.v1",
        "metadata": {
            "name": f"sh.helm.release.v1.{name}.v1",
            "namespace": namespace,
            "labels": labels,
        },
        "data": {"release": base64.b64encode(packed).decode()},
    }


def helm(world: World, _options):
    name = world.balanced[0]
    secret = large_release(name)
    world.cluster.create(secret)
    with (
        world.running(f"{UNPACED} --intent helm") as sidecar,
        peak_memory(sidecar.process.pid) as peak,
    ):
        sidecar.wait_for_event(name, "LoadBalancerDrift", "annotation-lost")
    world.cluster.remove(world.cluster.path(secret))
    forget_events(world)
    measure = f"Peak resident memory of `run` with a Helm release of {RELEASE_MIB} MiB of values"
    yield within(measure, peak.resident, CHART_LIMIT_MIB // 2)


def with_foreign_groups(state: dict) -> dict:
    state = copy.deepcopy(state)
    groups = state["ec2"]["SecurityGroups"]
    rules = [
        {
            "IpProtocol": "tcp",
            "FromPort": 1000 + index,
            "ToPort": 1000 + index,
            "IpRanges": [{"CidrIp": f"10.1.{index}.0/24", "Description": "From the office"}],
        }
        for index in range(RULES_PER_GROUP)
    ]
    full = {"VpcId": groups[0]["VpcId"], "IpPermissions": rules, "IpPermissionsEgress": rules}
    groups += [
        full | {"GroupId": f"sg-{index:017x}", "GroupName": f"foreign-{index}"}
        for index in range(FOREIGN_GROUPS)
    ]
    return state


def foreign_groups(world: World, _options):
    """An edit of the source ranges, as that has the Nodes' groups read."""
    plain, names = world.cloud.state, world.balanced[:EDITS]
    world.cloud.replace_state(with_foreign_groups(plain))
    with world.running(f"{UNPACED} --interval 1h --details-interval 1h") as sidecar:
        wait_for_pass(world, sidecar)
        world.cloud.asked.clear()
        for name in names:
            ranges = {"loadBalancerSourceRanges": ["192.0.2.0/24"]}
            world.cluster.patch_service(name, {"spec": ranges})
            sidecar.wait_for_event(name, "LoadBalancerDrift", "source-ranges")
    read = world.cloud.text_sent()
    for name in names:
        world.cluster.patch_service(name, {"spec": {"loadBalancerSourceRanges": None}})
    world.cloud.replace_state(plain)
    forget_events(world)
    measure = f"Of {FOREIGN_GROUPS:,} full security groups in the VPC, those read for an edit"
    row = at_most(measure, math.ceil(read.count(">foreign-") / len(names)), 0)
    row.beside = f"all replies: {len(read) / len(names) / 1024:.0f} KiB"
    yield row
