"""Azure's side of a cluster whose traffic gets through: two scale sets in one subnet, as on AKS."""

from nodes import Node, address_after
from scene import recording
from world import World

MODEL = "traffic/azure-excluded-nodes-are-rightly-absent"
POD_PORT = 80
SCALE_SETS = ("aks-system-31415926-vmss", "aks-apps-27182818-vmss")
GROUP = "/subscriptions/00000000-0000-4000-8000-00000000c0de/resourceGroups/mc_shop_prod_westeurope"


def node(index: int) -> Node:
    scale_set, number = SCALE_SETS[index % 2], index // 2
    digits = "0123456789abcdefghijklmnopqrstuvwxyz"
    machine = f"virtualMachineScaleSets/{scale_set}/virtualMachines/{number}"
    return Node(
        f"{scale_set}0000{digits[number // 36]}{digits[number % 36]}",
        address_after("10.224.0.4", index),
        "westeurope-1",
        f"azure://{GROUP}/providers/Microsoft.Compute/{machine}",
    )


def ip_configuration(node: Node) -> dict:
    machine = node.provider_id.removeprefix("azure://")
    return {
        "id": f"{machine}/networkInterfaces/{machine.split('/')[-3]}/ipConfigurations/ipconfig1"
    }


def resources(state: dict, kind: str) -> list[dict]:
    return [each for name, each in state.items() if name.split("/")[-2] == kind]


def healthy_series(template: dict, ip: dict) -> dict:
    address, port = template["metadatavalues"]
    return template | {"metadatavalues": [address | {"value": ip["properties"]["ipAddress"]}, port]}


def attach(world: World) -> None:
    recorded, state = recording(MODEL)["state"], world.cloud.state
    members = [ip_configuration(each) for each in world.nodes]
    (balancer,), (subnet,) = resources(state, "loadBalancers"), resources(recorded, "subnets")
    balancer["properties"]["backendAddressPools"][0]["properties"] |= {
        "backendIPConfigurations": members,
        "loadBalancerBackendAddresses": [
            {"name": f"member-{index}", "properties": {"networkInterfaceIPConfiguration": member}}
            for index, member in enumerate(members)
        ],
    }
    del world.cloud.settings["cloudConfig"]["loadBalancerBackendPoolConfigurationType"]
    subnet["properties"]["ipConfigurations"] = members
    for kind in ("subnets", "virtualNetworks", "virtualMachineScaleSets"):
        state |= {each["id"]: each for each in resources(recorded, kind)}
    for scale_set in resources(state, "virtualMachineScaleSets"):
        profile = scale_set["properties"]["virtualMachineProfile"]["networkProfile"]
        for interface in profile["networkInterfaceConfigurations"]:
            (firewall,) = resources(state, "networkSecurityGroups")
            interface["properties"]["networkSecurityGroup"] = {"id": firewall["id"]}
    (metrics,) = resources(recorded, "Microsoft.Insights")
    (metric,) = metrics["value"]
    metric["timeseries"] = [
        healthy_series(metric["timeseries"][0], ip) for ip in resources(state, "publicIPAddresses")
    ]
    state[f"{balancer['id']}/providers/Microsoft.Insights/metrics"] = metrics
