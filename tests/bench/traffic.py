"""Adds host names, Nodes and endpoints to a world, and measures what the checks on them cost."""

import itertools
import json
import time

import traffic_aws
import traffic_azure
from measures import (
    HOSTNAME,
    LAST_INVENTORY,
    TIMEOUT,
    UNPACED,
    Row,
    at_most,
    check_once,
    run_cost,
    under,
    wait_for_pass,
)
from meters import cpu_of
from nodes import (
    Pod,
    address_after,
    create_slice,
    for_each,
    node_object,
    report_status,
    update_slice,
)
from replay_dns import DnsReplay
from world import World

CLOUDS = {"aws": traffic_aws, "azure": traffic_azure}
SERVICES_PER_NODE = 10
ENDPOINTS_PER_SERVICE = 4
MOST_ADDED_MIB = 3
SLICE_UPDATES, NODE_UPDATES = 10, 2  # a second
ROLLOUT_PODS = 100


def add_host_names(world: World) -> None:
    """Each name has a zone of its own, as the replayed resolver is slow with a large one."""
    zones = {}

    def add(index: int) -> None:
        name = f"service-{index}.example.com"
        service = world.cluster.annotate(world.balanced[index], {HOSTNAME: name})
        (ingress,) = service["status"]["loadBalancer"]["ingress"]
        if host := ingress.get("hostname"):
            addresses = {"A": [address_after("10.0.56.0", index)]}
            zones[name] = zones[host] = {name: {"CNAME": host}, host: addresses}
        else:
            zones[name] = {name: {"A": [ingress["ip"]]}}

    for_each(add, range(len(world.balanced)))
    world.cloud.dns.resolve = lambda name, kind: DnsReplay(zones.get(name, {})).resolve(name, kind)


def prepare(world: World) -> None:
    """Makes every change to the Services, so that only Nodes and endpoints remain to be added."""
    add_host_names(world)
    if world.provider == "aws":
        traffic_aws.switch_to_ip_targets(world)
    world.cloud.replace_state(world.cloud.state)


def add_backends(world: World) -> None:
    """All endpoints belong to Services with a load balancer, which is the costly case."""
    cloud = CLOUDS[world.provider]
    world.nodes += map(cloud.node, range(len(world.names) // SERVICES_PER_NODE))
    each = len(world.names) * ENDPOINTS_PER_SERVICE // len(world.balanced)
    pods = (
        Pod(address_after("10.0.128.0", index), node)
        for index, node in enumerate(itertools.cycle(world.nodes))
    )
    world.pods |= {name: list(itertools.islice(pods, each)) for name in world.balanced}
    for_each(world.cluster.create, map(node_object, world.nodes))
    for_each(
        lambda name: create_slice(world.cluster, name, cloud.POD_PORT, world.pods[name]), world.pods
    )
    cloud.attach(world)
    world.cloud.settings["traffic"] = True
    world.cloud.replace_state(world.cloud.state)


def assert_every_check_is_on(world: World) -> None:
    world.cloud.dns.queries.clear()
    check_once(world, f"-A -o json {UNPACED}")
    for service in json.loads((world.cluster.dir / "stdout").read_text())["services"]:
        assert service["state"] == "in-sync" and not service["skipped"], service
        assert not service["hints"], service
    assert len(set(world.cloud.dns.queries)) >= len(world.balanced), "a name was not looked up"


def added_memory(world: World, _options):
    ours, base = run_cost(world)[0].anonymous, world.anonymous_without_backends
    yield Row(
        "Peak anonymous memory of `run` that Nodes and endpoints add",
        f"{ours - base:.2f} MiB",
        f"without them: {base:.3g} MiB",
        target=f"at most {MOST_ADDED_MIB} MiB",
        met=ours - base <= MOST_ADDED_MIB,
    )


def update_steadily(world: World, seconds: int, scrape) -> set[str]:
    """Services in turn gain or lose a Pod that is not ready. Returns those that still have it."""
    services, nodes = itertools.cycle(world.balanced), itertools.cycle(world.nodes)
    starting, start = set(), time.monotonic()
    for turn in range(seconds * SLICE_UPDATES):
        time.sleep(max(0, start + turn / SLICE_UPDATES - time.monotonic()))
        name = next(services)
        starting ^= {name}
        extra = [Pod("10.0.127.1", world.nodes[0], ready=False)] * (name in starting)
        update_slice(world.cluster, name, world.pods[name] + extra)
        if turn % (SLICE_UPDATES // NODE_UPDATES) == 0:
            report_status(world.cluster, next(nodes))
        if turn % (30 * SLICE_UPDATES) == 0:
            scrape()
    assert time.monotonic() - start < 1.1 * seconds + 1, "the updates fell behind"
    return starting


def churn(world: World, options):
    with world.running() as sidecar:
        sidecar.wait_for(lambda: sidecar.value(LAST_INVENTORY), "the first inventory", TIMEOUT)
        time.sleep(2)
        start, before = time.monotonic(), cpu_of(sidecar.process.pid)
        starting = update_steadily(world, options.idle, sidecar.metrics_text)
        used, elapsed = cpu_of(sidecar.process.pid) - before, time.monotonic() - start
        assert not sidecar.findings()
    for_each(lambda name: update_slice(world.cluster, name, world.pods[name]), starting)
    measure = (
        f"CPU of `run` with default flags over {elapsed:.0f} s, with {SLICE_UPDATES} EndpointSlice"
        f" and {NODE_UPDATES} Node updates a second"
    )
    yield under(measure, 100 * used / elapsed, "% of a core", 1)


def replace_pod(world: World, index: int, place: int) -> None:
    """Its successor starts and gets ready, and then it goes."""
    name = world.balanced[index]
    pods = world.pods[name]
    pods.append(Pod(address_after(pods[place].address, 1 << 16), pods[place].node, ready=False))
    update_slice(world.cluster, name, pods)
    pods[-1].ready = True
    update_slice(world.cluster, name, pods)
    pods[place] = pods.pop()
    update_slice(world.cluster, name, pods)
    traffic_aws.register_pods(world, index)
    world.cloud.forget_replies("=DescribeTargetHealth&")


def rollout(world: World, _options):
    """The intervals are long, so that every call in the meantime is the rollout's."""
    places = [
        (index, place)
        for index in traffic_aws.with_ip_targets(world)
        for place in range(len(world.pods[world.balanced[index]]))
    ][:ROLLOUT_PODS]
    with world.running(f"{UNPACED} --interval 1h --details-interval 1h") as sidecar:
        wait_for_pass(world, sidecar)
        before = world.cloud.call_count
        for index, place in places:
            replace_pod(world, index, place)
        time.sleep(3)
        made = world.cloud.call_count - before
        assert not sidecar.events(), "the rollout was not silent"
    yield at_most(f"Cloud calls caused by a rollout of {len(places)} Pods", made, 10)
