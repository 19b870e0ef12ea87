"""The memory of `lbdrift lint` on a large input. It needs no cluster."""

import json
import tempfile
from pathlib import Path

from measures import Row
from meters import cost_of
from sealed import sealed_environment

SERVICES = 50_000
KEY = "service.beta.kubernetes.io/aws-load-balancer-"


def service(number: int, scheme: str) -> dict:
    annotations = {KEY + "type": "external", KEY + "nlb-target-type": "ip", KEY + "scheme": scheme}
    name, namespace = f"web-{number}", f"team-{number % 50}"
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name, "namespace": namespace, "annotations": annotations},
        "spec": {"type": "LoadBalancer", "selector": {"app": name}, "ports": [{"port": 443}]},
    }


def peak(binary: Path, schemes: list[str]) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        items = [service(number, scheme) for number, scheme in enumerate(schemes)]
        (folder / "list.json").write_text(json.dumps({"kind": "List", "items": items}))
        words = [binary, "lint", folder / "list.json", "--fail-on", "critical"]
        return cost_of(words, sealed_environment(folder), folder).resident


def measure(binary: Path):
    clean = peak(binary, ["internal"] * SERVICES)
    # Each wrong value is different, so that no finding shares its texts.
    wrong = peak(binary, [f"wrong-{number}" for number in range(SERVICES)])
    each = (wrong - clean) * 2**20 / 1000 / SERVICES
    yield Row(
        f"`lint`, {SERVICES:,} Services", f"{clean:.3g} MiB", target="64 MiB", met=clean <= 64
    )
    yield Row("`lint`, for each finding", f"{each:.2g} kB", target="2 kB", met=each <= 2)
