"""AWS's side of a cluster whose traffic gets through."""

import copy
import re
from urllib.parse import unquote

from nodes import Node, Pod, address_after, for_each
from replay_aws import XML, model, to_xml
from scene import recording
from world import World

MODEL = "traffic/lbc-rollout-with-readiness-gates"
TARGET_TYPE = "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type"
POD_PORT = 8080
IP_TARGETS_EVERY = 10
ZONES = ("eu-central-1a", "eu-central-1b")
# Stands for the node port in the reply that all instance target groups share.
ANY_PORT = 65432


def node(index: int) -> Node:
    zone, address = ZONES[index % 2], address_after(f"10.0.{48 + index % 2 * 16}.10", index // 2)
    name = f"ip-{address.replace('.', '-')}.eu-central-1.compute.internal"
    return Node(name, address, zone, f"aws:///{zone}/i-{index:017x}")


def instance_id(node: Node) -> str:
    return node.provider_id.rpartition("/")[2]


def target_group(world: World, index: int) -> dict:
    return world.cloud.state["elbv2"][index]["TargetGroups"][0]


def with_ip_targets(world: World) -> range:
    return range(0, len(world.balanced), IP_TARGETS_EVERY)


def switch_to_ip_targets(world: World) -> None:
    def switch(index: int) -> None:
        world.cluster.annotate(world.balanced[index], {TARGET_TYPE: "ip"})
        group = target_group(world, index)
        group["TargetGroup"] |= {"TargetType": "ip", "Port": POD_PORT}
        for attribute in group["Attributes"]:
            if attribute["Key"] == "preserve_client_ip.enabled":
                attribute["Value"] = "false"

    for_each(switch, with_ip_targets(world))


def healthy(target: str, port: int, **more: str) -> dict:
    return {
        "Target": {"Id": target, "Port": port, **more},
        "HealthCheckPort": str(port),
        "TargetHealth": {"State": "healthy"},
    }


def register_pods(world: World, index: int) -> None:
    target_group(world, index)["TargetHealthDescriptions"] = [
        healthy(pod.address, POD_PORT, AvailabilityZone=pod.node.zone)
        for pod in world.pods[world.balanced[index]]
        if pod.ready
    ]


def register_nodes(world: World) -> None:
    """One reply serves all instance target groups, as the replay is too slow to write each."""
    action = "DescribeTargetHealth"
    targets = [healthy(instance_id(each), ANY_PORT) for each in world.nodes]
    shape = model("elbv2").operation_model(action).output_shape
    result = to_xml(shape, {"TargetHealthDescriptions": targets})
    text = f"<{action}Response><{action}Result>{result}</{action}Result></{action}Response>"
    groups = [target_group(world, index)["TargetGroup"] for index in range(len(world.balanced))]
    ports = {
        group["TargetGroupArn"]: group["Port"]
        for group in groups
        if group["TargetType"] == "instance"
    }

    def reply(request: str):
        named = f"={action}&" in request and re.search("TargetGroupArn=([^&]+)", request)
        port = named and ports.get(unquote(named[1]))
        return port and (200, XML, text.replace(f">{ANY_PORT}<", f">{port}<"))

    world.cloud.ready_made = reply


def instance(template: dict, node: Node, pods: list[Pod], subnet: str) -> dict:
    made = copy.deepcopy(template)
    place = {"PrivateIpAddress": node.address, "SubnetId": subnet}
    made |= place | {"InstanceId": instance_id(node), "Placement": {"AvailabilityZone": node.zone}}
    made["NetworkInterfaces"][0] |= place | {
        "NetworkInterfaceId": f"eni-{instance_id(node)[2:]}",
        "VpcId": made["VpcId"],
        "Attachment": {"InstanceId": instance_id(node), "DeviceIndex": 0},
        "PrivateIpAddresses": [
            {"PrivateIpAddress": each.address, "Primary": each is node} for each in (node, *pods)
        ],
    }
    return made


def add_network(world: World) -> None:
    recorded, ec2 = recording(MODEL)["state"]["ec2"], world.cloud.state["ec2"]
    zones = world.cloud.state["elbv2"][0]["LoadBalancer"]["AvailabilityZones"]
    subnets = {zone["ZoneName"]: zone["SubnetId"] for zone in zones}
    ec2["Subnets"] = [
        subnet | {"SubnetId": subnets[subnet["AvailabilityZone"]]} for subnet in recorded["Subnets"]
    ]
    ec2 |= {"RouteTables": recorded["RouteTables"], "Vpcs": recorded["Vpcs"]}
    of_nodes = recorded["SecurityGroups"][1]
    of_nodes["IpPermissions"][1] |= {"FromPort": POD_PORT, "ToPort": 40000}
    ec2["SecurityGroups"].append(of_nodes)
    hosted = {each.name: [] for each in world.nodes}
    for pods in world.pods.values():
        for pod in pods:
            hosted[pod.node.name].append(pod)
    ec2["Instances"] = [
        instance(recorded["Instances"][0], each, hosted[each.name], subnets[each.zone])
        for each in world.nodes
    ]
    ec2["NetworkInterfaces"] = [each["NetworkInterfaces"][0] for each in ec2["Instances"]]


def attach(world: World) -> None:
    add_network(world)
    register_nodes(world)
    for index in with_ip_targets(world):
        register_pods(world, index)
