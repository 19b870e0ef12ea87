"""The measures. Each takes a World and the options, and yields rows of the table."""

import copy
import functools
import math
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cluster import rename_uids, short_uid
from meters import (
    Cost,
    Peak,
    cost_of,
    cpu_of,
    memory_of,
    peak_memory,
    percentile_99,
    scrape_times,
)
from program import tool
from scene import recording
from sealed import kill, sealed_environment, spawn
from sidecar import Sidecar
from waiting import wait_for
from world import SCHEME, World

UNPACED = "--grace 0s --cloud-qps 1000"
LAST_INVENTORY = "lbdrift_last_sweep_success_timestamp_seconds"
OLDEST = "lbdrift_oldest_details_timestamp_seconds"
# lbdrift keeps this one, so each update replaces a record and has its load balancer read.
HOSTNAME = "external-dns.alpha.kubernetes.io/hostname"
REPEATS = 3
EDIT_INTERVAL = 5
TIMEOUT = 600


@dataclass
class Row:
    measure: str
    figure: str
    beside: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def share(measure: str, ours: float, theirs: float, unit: str, whose: str, parts: int) -> Row:
    """With 0 parts, there is no target."""
    figures = f"{ours:.3g} {unit}", f"{whose}: {theirs:.3g} {unit}", f"1/{theirs / ours:.1f}"
    if not parts:
        return Row(measure, *figures)
    return Row(measure, *figures, f"at most 1/{parts}", ours * parts <= theirs)


def multiple(measure: str, ours: float, base: float, unit: str, what: str, most: float) -> Row:
    figures = f"{ours:.4g} {unit}", f"{what}: {base:.4g} {unit}", f"{ours / base:.2f}"
    return Row(measure, *figures, f"at most {most:g}", ours <= base * most)


def under(measure: str, figure: float, unit: str, limit: float) -> Row:
    return Row(
        measure, f"{figure:.3g} {unit}", target=f"under {limit:g} {unit}", met=figure < limit
    )


def at_most(measure: str, count: int, limit: int) -> Row:
    return Row(measure, str(count), target=f"at most {limit}", met=count <= limit)


def typical(run) -> Cost:
    """The median of each figure."""
    costs = [vars(run()) for _ in range(REPEATS)]
    return Cost(**{name: statistics.median(cost[name] for cost in costs) for name in costs[0]})


def check_once(world: World, flags: str) -> Cost:
    """It must exit with 0, which says that every Service was read and is in sync."""
    world.cloud.asked.clear()
    words, variables = world.command(f"check {flags}")
    environment = world.program.environment(variables)
    return cost_of([world.binary, *words], environment, world.cluster.dir)


@functools.cache
def check_cost(world: World) -> tuple[Cost, int]:
    return typical(lambda: check_once(world, f"-A {UNPACED}")), world.cloud.call_count


def wait_for_pass(world: World, sidecar: Sidecar) -> None:
    def complete() -> bool:
        return sidecar.value(OLDEST) > 0 and sidecar.states() == {"in-sync": len(world.balanced)}

    sidecar.wait_for(complete, "a full pass", TIMEOUT)


@functools.cache
def run_cost(world: World) -> tuple[Peak, list[float]]:
    """A full pass, and two more inventories, each of which is held beside the one before."""
    with (
        world.running(f"{UNPACED} --interval 3s") as sidecar,
        peak_memory(sidecar.process.pid) as peak,
        scrape_times(sidecar.port, world.cluster.dir) as times,
    ):
        wait_for_pass(world, sidecar)
        sidecar.wait_for_sweeps(2)
    return peak, times


def informer_memory(world: World) -> Peak:
    log = world.cluster.dir / "informer.log"
    words = [
        tool("kube-controller-manager"),
        f"--kubeconfig={world.cluster.kubeconfig}",
        "--controllers=endpointslice-mirroring-controller",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    process = spawn(words, log, sealed_environment(world.cluster.dir))
    try:
        with peak_memory(process.pid) as peak:
            wait_for(lambda: "Caches are synced" in log.read_text(), "the informer", TIMEOUT)
            time.sleep(3)
    finally:
        kill(process)
    return peak


def baseline(world: World, measure):
    if measure not in world.baselines:
        world.baselines[measure] = measure(world)
    return world.baselines[measure]


def run_memory(world: World, _options):
    (ours, scrapes), theirs = run_cost(world), baseline(world, informer_memory)
    parts = 8 if world.is_static else 6
    yield share(
        "Peak resident memory of `run`", ours.resident, theirs.resident, "MiB", "informer", parts
    )
    yield share("Peak anonymous memory", ours.anonymous, theirs.anonymous, "MiB", "informer", 8)
    slowest = 1000 * percentile_99(scrapes)
    yield under(f"`/metrics` during an unthrottled pass, p99 of {len(scrapes)}", slowest, "ms", 50)


def kubectl_cost(world: World) -> Cost:
    folder = world.cluster.dir
    words = [tool("kubectl"), "get", "services", "-A", "-o", "json"]
    environment = sealed_environment(folder) | {"KUBECONFIG": str(world.cluster.kubeconfig)}
    return typical(lambda: cost_of(words, environment, folder))


def check(world: World, _options):
    """With Nodes and endpoints there is no target, as kubectl reads neither."""
    theirs, (ours, _) = baseline(world, kubectl_cost), check_cost(world)
    memory, cpu = (0, 0) if world.nodes else (14, 4) if world.is_static else (11, 3)
    yield share(
        "Peak resident memory of `check -A`",
        ours.resident,
        theirs.resident,
        "MiB",
        "kubectl",
        memory,
    )
    yield share("CPU of `check -A`", ours.cpu, theirs.cpu, "s", "kubectl", cpu)


def fewest_calls(world: World) -> tuple[int, int]:
    """For an inventory, and for a full pass."""
    count = len(world.balanced)
    pages = math.ceil(count / 400)
    if world.provider == "azure":
        # Load balancers and public IPs; then security groups and Private Link Services.
        return 1 + pages, 3 + pages
    # The classic list, the ELBv2 list and tags; then target groups, security groups, and for each
    # load balancer its listeners and its target group's attributes.
    inventory = 1 + pages + math.ceil(count / 20)
    details = pages + math.ceil((count + 1) / 1000) + 2 * count
    # The health of each target group; then the instances and their groups.
    traffic = count + math.ceil(len(world.nodes) / 1000) + 1 if world.nodes else 0
    return inventory, inventory + details + traffic


def calls_of_pass(world: World, measure: str, made: int) -> Row:
    fewest = fewest_calls(world)[1]
    if world.provider == "aws" or not world.nodes:
        return multiple(measure, made, fewest, "calls", "fewest", 1.1)
    beside = f"without Nodes: {fewest} calls"
    return Row(measure, f"{made} calls", beside, target="at most 6 more", met=made <= fewest + 6)


def calls(world: World, _options):
    yield calls_of_pass(world, "Cloud calls of `check -A`", check_cost(world)[1])
    with world.running(f"{UNPACED} --interval 1h") as sidecar:
        wait_for_pass(world, sidecar)
    yield calls_of_pass(world, "Cloud calls for a full pass of `run`", world.cloud.call_count)
    check_once(world, "-n {} {} {}".format(*world.balanced[0].split("/"), UNPACED))
    most = fewest_calls(world)[0] + 10
    yield at_most("Cloud calls of `check NAME`", world.cloud.call_count, most)


def latency(world: World, _options):
    """The rate is such that the burst, ten seconds' worth, covers half of the calls."""
    rate = max(8, check_cost(world)[1] // 20)
    floor = check_cost(world)[0].elapsed
    world.cloud.latency = 0.05
    elapsed = check_once(world, f"-A --grace 0s --cloud-qps {rate}").elapsed
    world.cloud.latency = 0
    allowed = floor + max(1, world.cloud.call_count / rate - 10)
    measure = f"`check -A` with 50 ms of cloud latency and `--cloud-qps {rate}`"
    yield multiple(
        measure, elapsed, allowed, "s", "the wait for the rate, plus an unpaced run", 1.25
    )


def idle(world: World, options):
    with world.running() as sidecar:
        sidecar.wait_for(lambda: sidecar.value(LAST_INVENTORY), "the first inventory", TIMEOUT)
        time.sleep(2)
        start, before = time.monotonic(), cpu_of(sidecar.process.pid)
        for _ in range(math.ceil(options.idle / 30)):
            sidecar.metrics_text()
            time.sleep(min(30, options.idle))
        used, elapsed = cpu_of(sidecar.process.pid) - before, time.monotonic() - start
    measure = f"CPU of `run` with default flags over {elapsed:.0f} s, scraped every 30 s"
    yield under(measure, 100 * used / elapsed, "% of a core", 0.5)


def change(world: World, options):
    """Background calls that happen at the same time are counted too."""
    names, delays, counts = world.balanced[-options.changes :], [], []
    with world.running("--grace 0s --details-interval 1s") as sidecar:
        sidecar.wait_for(lambda: sidecar.value(LAST_INVENTORY), "the first inventory", TIMEOUT)
        for name in names:
            time.sleep(5)  # a read takes seven calls, which the default rate allows every 3.5 s
            start, before = time.monotonic(), world.cloud.call_count
            world.cluster.annotate(name, {SCHEME: "internet-facing"})
            while not sidecar.events(name, "LoadBalancerDrift"):
                assert time.monotonic() < start + TIMEOUT, f"no Event on {name}"
                time.sleep(0.01)
            delays.append(time.monotonic() - start)
            counts.append(world.cloud.call_count - before)
    for name in names:
        world.cluster.annotate(name, {SCHEME: "internal"})
    forget_events(world)
    measure = f"From a change to its Event in a background pass, p99 of {len(names)}"
    yield under(measure, percentile_99(delays), "s", 1)
    yield at_most("Cloud calls for one change, the most", max(counts), 10)


def forget_events(world: World) -> None:
    """The next `run` would restore them as findings."""
    world.cluster.call("DELETE", "/api/v1/namespaces/shop/events")


def with_wrong_exposure_and_type(world: World) -> dict:
    """The first load balancer turns public, and a classic one replaces the second."""
    state, classic = copy.deepcopy(world.cloud.state), recording("aws/classic-default")
    state["elbv2"][0]["LoadBalancer"]["Scheme"] = "internet-facing"
    del state["elbv2"][1]
    old = classic["objects"][0]["metadata"]["uid"]
    new = world.cluster.service(world.balanced[1])["metadata"]["uid"]
    state["elb"] = rename_uids(classic["state"]["elb"], {short_uid(old): short_uid(new)})
    for tag in state["elb"][0]["Tags"]:
        tag["Value"] = tag["Value"].replace("shop/web", world.balanced[1])
    return state


def with_edited_details(world: World) -> dict:
    """The first load balancer's firewall, the second's probe and the third's listener."""
    state = copy.deepcopy(world.cloud.state)
    first, second, third = state["elbv2"][:3]
    for group in state["ec2"]["SecurityGroups"]:
        if group["GroupId"] in first["LoadBalancer"]["SecurityGroups"]:
            for rule in group.get("IpPermissions", []):
                rule["IpRanges"] = [{"CidrIp": "198.51.100.0/24"}]
    second["TargetGroups"][0]["TargetGroup"]["HealthCheckPort"] = "22"
    third["Listeners"], third["TargetGroups"][0]["TargetGroup"]["LoadBalancerArns"] = [], []
    return state


def inventories_to_see(world: World, sidecar: Sidecar, state: dict, names: list[str]) -> int:
    sidecar.wait_for_sweeps(1)
    world.cloud.replace_state(state)
    inventories = {sidecar.value(LAST_INVENTORY)}

    def all_seen() -> bool:
        seen = {name for name, _ in sidecar.findings()}
        inventories.add(sidecar.value(LAST_INVENTORY))
        return seen == set(names)

    sidecar.wait_for(all_seen, "the findings")
    return len(inventories) - 1


def cost_of_inventory(world: World, sidecar: Sidecar) -> tuple[int, float]:
    """Calls and seconds of CPU, on average."""
    last = sidecar.value(LAST_INVENTORY)

    def wait_for_inventories(count: int) -> None:
        """Scrapes seldom, as that costs CPU too."""
        nonlocal last
        for _ in range(count):
            time.sleep(EDIT_INTERVAL - 1)
            while (latest := sidecar.value(LAST_INVENTORY)) == last:
                time.sleep(1)
            last = latest

    wait_for_inventories(1)
    calls, cpu = world.cloud.call_count, cpu_of(sidecar.process.pid)
    wait_for_inventories(REPEATS)
    calls, cpu = world.cloud.call_count - calls, cpu_of(sidecar.process.pid) - cpu
    return math.ceil(calls / REPEATS), cpu / REPEATS


def cloud_edit(world: World, _options):
    healthy = world.cloud.state
    details, kinds = with_edited_details(world), with_wrong_exposure_and_type(world)
    with world.running(f"{UNPACED} --interval {EDIT_INTERVAL}s --details-interval 1h") as sidecar:
        wait_for_pass(world, sidecar)
        calls, cpu = cost_of_inventory(world, sidecar)
        for_details = inventories_to_see(world, sidecar, details, world.balanced[:3])
        world.cloud.replace_state(healthy)
        sidecar.wait_for(lambda: not sidecar.findings(), "the findings' end")
        for_kinds = inventories_to_see(world, sidecar, kinds, world.balanced[:2])
    world.cloud.replace_state(healthy)
    forget_events(world)
    yield at_most("Inventories to see a type and an exposure changed", for_kinds, 1)
    yield at_most("Inventories to see a firewall, a probe and a listener changed", for_details, 1)
    yield at_most("Cloud calls of a later inventory of `run`", calls, 20)
    yield under("CPU of one such inventory a minute", 100 * cpu / 60, "% of a core", 0.5)


def scaling(world: World, tenth: World):
    sizes = f"{len(world.names):,} against {len(tenth.names):,} Services"
    cpus = [check_cost(each)[0].cpu for each in (world, tenth)]
    yield multiple(f"CPU of `check -A`, {sizes}", *cpus, "s", "a tenth", 12)
    peaks = [run_cost(each)[0].anonymous for each in (world, tenth)]
    yield multiple(f"Anonymous memory of `run`, {sizes}", *peaks, "MiB", "a tenth", 10)


def soak(world: World, options):
    def passes() -> int:
        """How often the load balancer that was read least has been read."""
        asked = world.cloud.asked.copy()
        reads = [count for request, count in asked.items() if "=DescribeListeners&" in request]
        return min(reads) if len(reads) >= len(world.balanced) else 0

    def update(numbers: range) -> None:
        for number in numbers:
            if not abandoned.is_set():
                name = world.names[number % len(world.names)]
                world.cluster.annotate(name, {HOSTNAME: f"r{number}.example.com"})

    def anonymous_memory() -> float:
        """The median over fifty passes, as it rises and falls by a quarter within each."""
        last, samples = passes() + 50, []

        def is_over() -> bool:
            samples.append(memory_of(sidecar.process.pid)["RssAnon"])
            return passes() >= last

        sidecar.metrics_text()
        sidecar.wait_for(is_over, "fifty passes", TIMEOUT)
        return statistics.median(samples)

    abandoned = threading.Event()
    flags = "--grace 0s --cloud-qps 10000 --interval 100ms --details-interval 100ms"
    with world.running(flags) as sidecar, ThreadPoolExecutor() as pool:
        update(range(len(world.names)))  # the first update of a Service makes its record larger
        sidecar.wait_for(lambda: passes() >= 10, "ten passes", TIMEOUT)
        early = anonymous_memory()
        try:
            list(pool.map(update, [range(first, options.updates, 3) for first in range(3)]))
        finally:
            abandoned.set()
        sidecar.wait_for(lambda: passes() >= options.passes, "the passes", 3 * TIMEOUT)
        wait_for_pass(world, sidecar)
        late, made = anonymous_memory(), passes()
    measure = f"Anonymous memory after {options.updates:,} updates and {made:,} passes"
    yield multiple(measure, late, early, "MiB", "at the start", 1.05)
