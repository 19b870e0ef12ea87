"""What Argo CD's Applications add to `run`."""

import copy
from concurrent.futures import ThreadPoolExecutor

from measures import UNPACED, Row, at_most, wait_for_pass
from meters import peak_memory
from scene import recording
from waiting import wait_for
from world import World

APPLICATIONS = 1000
STATUS_BYTES = 20_000
MOST_MIB = 2


def add_applications(world: World) -> None:
    """Each lists one Service, and the first ones those with a load balancer."""
    recorded = recording("gitops/argocd-values-under-wrong-path")["objects"]
    definition, model = recorded[:2]
    annotations = {"service.beta.kubernetes.io/aws-load-balancer-scheme": "internal"}
    source = model["spec"]["source"]
    source["helm"] = {"valuesObject": {"service": {"annotations": annotations}}}
    model["status"]["sync"]["comparedTo"]["source"] = source
    model["status"]["history"][-1]["source"] = source
    resources = model["status"]["resources"] = []
    while len(str(model["status"])) < STATUS_BYTES:
        name = f"settings-{len(resources)}"
        resources.append({"version": "v1", "kind": "ConfigMap", "name": name, "status": "Synced"})

    def create(index: int) -> None:
        application = copy.deepcopy(model)
        application["metadata"]["name"] = f"application-{index}"
        namespace, name = world.names[index % len(world.names)].split("/")
        name = name if index < len(world.names) else f"{name}-{index}"
        listed = {"kind": "Service", "namespace": namespace, "name": name, "status": "Synced"}
        application["status"]["resources"].append(listed)
        world.cluster.create(application)

    world.cluster.create(definition)
    create(0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, range(1, APPLICATIONS)))


def remove_applications(world: World) -> None:
    """Another binary may be measured next."""
    path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/applications.argoproj.io"
    world.cluster.call("DELETE", path)
    wait_for(lambda: not world.cluster.call("GET", path, tolerate=(404,)), "their removal")


def single_reads(world: World) -> int:
    metrics = world.cluster.kubectl("get", "--raw", "/metrics").splitlines()
    return sum(
        int(float(line.split()[-1]))
        for line in metrics
        if line.startswith("apiserver_request_total")
        and 'resource="applications"' in line
        and 'verb="GET"' in line
    )


def bytes_listed(world: World) -> float:
    metrics = world.cluster.kubectl("get", "--raw", "/metrics").splitlines()
    return sum(
        float(line.split()[-1])
        for line in metrics
        if line.startswith("apiserver_response_sizes_sum") and 'resource="applications"' in line
    )


def cost(world: World) -> tuple[float, int, float]:
    """The peak of anonymous memory; and after the first pass, single reads and bytes per inventory."""
    with (
        world.running(f"{UNPACED} --interval 12s") as sidecar,
        peak_memory(sidecar.process.pid) as peak,
    ):
        wait_for_pass(world, sidecar)
        reads, listed = single_reads(world), bytes_listed(world)
        sidecar.wait_for_sweeps(2)
        reads, listed = single_reads(world) - reads, (bytes_listed(world) - listed) / 2
    return peak.anonymous, reads, listed


def applications(world: World, _options):
    before, *_ = cost(world)
    add_applications(world)
    after, reads, listed = cost(world)
    remove_applications(world)
    what = f"{APPLICATIONS:,} Applications with {STATUS_BYTES // 1000} kB of status"
    yield Row(
        f"`run`, peak anonymous memory added by {what}",
        f"{after - before:.2f} MiB",
        f"without them: {before:.3g} MiB",
        target=f"at most {MOST_MIB} MiB",
        met=after - before <= MOST_MIB,
    )
    yield at_most("Unchanged Applications read again, in two inventories", reads, 0)
    each = listed / APPLICATIONS
    yield Row(
        "Bytes listed for each of them, in an inventory",
        f"{each:.0f}",
        target="metadata only: under a quarter of the status",
        met=each < STATUS_BYTES / 4,
    )
