"""lbdrift against the real AWS controller, on random valid Services.

What moto cannot represent is left to the recordings:
- Elastic IPs and private addresses of an NLB, which it drops.
- A classic listener's InstanceProtocol, which echoes Protocol; so no TLS on classic ones.
- The target group attributes for the PROXY protocol and the client's address.
- A change to an NLB's TLS listener, and a classic probe's protocol in lower case.

Set LBDRIFT_SEED to try other Services.
"""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass

from live_aws import PREFIX, LiveAws, service

SEED = int(os.environ.get("LBDRIFT_SEED", "1"))
RANGES = ("10.0.0.0/8", "192.0.2.0/24", "198.51.100.16/28", "203.0.113.7/32")


def some(dice: random.Random, *choices: dict) -> dict:
    return {
        key: str(value)
        for choice in choices
        if dice.random() < 0.5
        for key, value in choice.items()
    }


def classic_annotations(dice: random.Random, groups: list[str]) -> dict:
    return some(
        dice,
        {"connection-idle-timeout": dice.randint(1, 3600)},
        {
            "connection-draining-enabled": "true",
            "connection-draining-timeout": dice.randint(1, 3600),
        },
        {
            "access-log-enabled": "true",
            "access-log-s3-bucket-name": "logs",
            "access-log-s3-bucket-prefix": "elb",
            "access-log-emit-interval": dice.choice((5, 60)),
        },
        {"proxy-protocol": "*"},
        {"backend-protocol": dice.choice(("http", "tcp"))},
        {"healthcheck-interval": dice.randint(10, 300)},
        {"healthcheck-timeout": dice.randint(2, 9)},
        {"healthcheck-healthy-threshold": dice.randint(2, 10)},
        {"healthcheck-unhealthy-threshold": dice.randint(2, 10)},
        {"extra-security-groups": ", ".join(dice.sample(groups, dice.randint(1, 2)))},
    )


def network_annotations(dice: random.Random, certificate: str, ports: list[dict]) -> dict:
    threshold = dice.randint(2, 10)
    secure = dice.choice(("*", ports[0]["name"], ports[-1]["port"]))
    tls = {"ssl-cert": certificate} | some(
        dice,
        {"ssl-ports": secure},
        {"ssl-negotiation-policy": "ELBSecurityPolicy-TLS-1-2-2017-01"},
        {"backend-protocol": dice.choice(("ssl", "tcp"))},
    )
    return {"type": "nlb"} | some(
        dice,
        tls if ports[0]["protocol"] == "TCP" else {},
        {
            "access-log-enabled": "true",
            "access-log-s3-bucket-name": "logs",
            "access-log-s3-bucket-prefix": "nlb",
        },
        {"healthcheck-interval": 30},
        {"healthcheck-healthy-threshold": threshold, "healthcheck-unhealthy-threshold": threshold},
    )


def random_service(
    dice: random.Random, name: str, network: bool, aws: LiveAws, groups: list[str], certificate: str
) -> dict:
    protocol = "UDP" if network and dice.random() < 0.2 else "TCP"
    ports = [
        {"name": f"p{port}", "port": port, "protocol": protocol}
        for port in dice.sample((80, 443, 5432, 8080, 9000), dice.randint(1, 3))
    ]
    internal = dice.random() < 0.4
    subnets = [f"{'private' if internal else 'public'}-{zone}" for zone in "ab"]
    annotations = (
        network_annotations(dice, certificate, ports)
        if network
        else classic_annotations(dice, groups)
    )
    annotations |= (
        {"internal": dice.choice(("true", "0.0.0.0/0"))}
        if internal
        else some(dice, {"internal": "false"})
    )
    annotations |= some(
        dice,
        {"cross-zone-load-balancing-enabled": dice.choice(("true", "True", "1", "false"))},
        {
            "additional-resource-tags": dice.choice(
                ("team=shop", "team=shop, cost-centre=42", "team=shop,bare")
            )
        },
        {"subnets": ",".join(dice.choice((subnet, aws.subnets[subnet])) for subnet in subnets)},
        {"healthcheck-protocol": dice.choice(("HTTP", "HTTPS")), "healthcheck-path": "/ready"},
        {"healthcheck-port": dice.choice(("traffic-port", 31999))},
    )
    spec = {"ports": ports, "externalTrafficPolicy": dice.choice(("Cluster", "Cluster", "Local"))}
    result, ranges = service(name, annotations, **spec), dice.sample(RANGES, dice.randint(0, 3))
    if ranges and dice.random() < 0.5:
        result["metadata"]["annotations"][
            "service.beta.kubernetes.io/load-balancer-source-ranges"
        ] = ", ".join(ranges)
    else:
        result["spec"]["loadBalancerSourceRanges"] = ranges
    return result


@dataclass
class Provisioned:
    """A provisioned Service, and the edits that someone could make to its load balancer."""

    aws: LiveAws
    service: dict
    name: str

    def asked(self, key: str) -> str | None:
        return self.service["metadata"].get("annotations", {}).get(PREFIX + key)

    def classic(self, action: str, **parameters) -> dict:
        return getattr(self.aws.elb, action)(LoadBalancerName=self.name, **parameters)

    @property
    def description(self) -> dict:
        return self.aws.elb.describe_load_balancers(LoadBalancerNames=[self.name])[
            "LoadBalancerDescriptions"
        ][0]

    @property
    def arn(self) -> str:
        return self.aws.elbv2.describe_load_balancers(Names=[self.name])["LoadBalancers"][0][
            "LoadBalancerArn"
        ]

    def change_idle_timeout(self) -> None:
        self.classic(
            "modify_load_balancer_attributes",
            LoadBalancerAttributes={"ConnectionSettings": {"IdleTimeout": 3999}},
        )

    def shorten_classic_probe(self) -> None:
        self.classic(
            "configure_health_check",
            HealthCheck=self.description["HealthCheck"] | {"Interval": 9, "Timeout": 2},
        )

    def add_classic_listener(self) -> None:
        self.classic(
            "create_load_balancer_listeners",
            Listeners=[{"Protocol": "TCP", "LoadBalancerPort": 25, "InstancePort": 25}],
        )

    def switch_off_proxy_protocol(self) -> None:
        self.classic(
            "set_load_balancer_policies_for_backend_server",
            InstancePort=self.service["spec"]["ports"][0]["nodePort"],
            PolicyNames=[],
        )

    def retag_classic(self) -> None:
        self.aws.elb.add_tags(
            LoadBalancerNames=[self.name], Tags=[{"Key": "team", "Value": "other"}]
        )

    def attach_a_group(self) -> None:
        self.classic(
            "apply_security_groups_to_load_balancer",
            SecurityGroups=[*self.description["SecurityGroups"], self.aws.security_group("stray")],
        )

    def open_classic_to_all(self) -> None:
        (group,) = self.aws.ec2.describe_security_groups(
            Filters=[{"Name": "group-name", "Values": [f"k8s-elb-{self.name}"]}]
        )["SecurityGroups"]
        self._open(group["GroupId"], self.service["spec"]["ports"][0]["port"])

    def open_node_port_to_all(self) -> None:
        self._open(self.aws.node_group, self.service["spec"]["ports"][0]["nodePort"])

    def _open(self, group: str, port: int) -> None:
        protocol = self.service["spec"]["ports"][0]["protocol"].lower()
        self.aws.ec2.authorize_security_group_ingress(
            GroupId=group, IpProtocol=protocol, FromPort=port, ToPort=port, CidrIp="0.0.0.0/0"
        )

    def delete_classic(self) -> None:
        self.classic("delete_load_balancer")

    def flip_cross_zone(self) -> None:
        value = (
            "true"
            if self.asked("cross-zone-load-balancing-enabled") in (None, "false")
            else "false"
        )
        self.aws.elbv2.modify_load_balancer_attributes(
            LoadBalancerArn=self.arn,
            Attributes=[{"Key": "load_balancing.cross_zone.enabled", "Value": value}],
        )

    def move_network_probe(self) -> None:
        group = self.aws.elbv2.describe_target_groups(LoadBalancerArn=self.arn)["TargetGroups"][0]
        self.aws.elbv2.modify_target_group(
            TargetGroupArn=group["TargetGroupArn"], HealthCheckPort="9"
        )

    def delete_network_listener(self) -> None:
        listener = self.aws.elbv2.describe_listeners(LoadBalancerArn=self.arn)["Listeners"][0]
        self.aws.elbv2.delete_listener(ListenerArn=listener["ListenerArn"])

    def untag_network(self) -> None:
        self.aws.elbv2.remove_tags(ResourceArns=[self.arn], TagKeys=["team"])

    def drop_a_subnet(self) -> None:
        self.classic("detach_load_balancer_from_subnets", Subnets=self.description["Subnets"][:1])

    def delete_network(self) -> None:
        self.aws.elbv2.delete_load_balancer(LoadBalancerArn=self.arn)


@dataclass
class Edit:
    network: bool
    make: Callable[[Provisioned], None]
    check: str
    needs: str = ""  # text that the Service must contain, for the edit to be a difference


EDITS = (
    Edit(False, Provisioned.change_idle_timeout, "attributes"),
    Edit(False, Provisioned.shorten_classic_probe, "health-check"),
    Edit(False, Provisioned.add_classic_listener, "listeners"),
    Edit(False, Provisioned.switch_off_proxy_protocol, "proxy-protocol", "proxy-protocol"),
    Edit(False, Provisioned.retag_classic, "tags", "team=shop"),
    Edit(False, Provisioned.attach_a_group, "security-groups"),
    Edit(False, Provisioned.open_classic_to_all, "source-ranges", RANGES[1]),
    Edit(False, Provisioned.drop_a_subnet, "subnet", "balancer-subnets"),
    Edit(False, Provisioned.delete_classic, "missing"),
    Edit(True, Provisioned.flip_cross_zone, "attributes"),
    Edit(True, Provisioned.move_network_probe, "health-check"),
    Edit(True, Provisioned.delete_network_listener, "listeners"),
    Edit(True, Provisioned.untag_network, "tags", "team=shop"),
    Edit(True, Provisioned.open_node_port_to_all, "source-ranges", RANGES[1]),
    Edit(True, Provisioned.delete_network, "missing"),
)


def test_nothing_is_found_until_moto_changes_and_then_exactly_that(live):
    aws, dice = live.cloud, random.Random(SEED)
    groups = [aws.security_group(name) for name in ("audit", "office")]
    certificate = aws.acm.request_certificate(DomainName="shop.example.com")["CertificateArn"]
    edits = {f"shop/s{index}": edit for index, edit in enumerate(EDITS)}
    for name, edit in edits.items():
        while edit.needs not in str(
            drawn := random_service(dice, name, edit.network, aws, groups, certificate)
        ):
            pass
        live.cluster.create(drawn)
    balancers = {name: aws.wait_until_provisioned(name) for name in edits}
    aws.stop_controller()

    def found(result) -> dict[str, set[str]]:
        assert set(result.states().values()) <= {"in-sync", "drifted"}, result.stderr
        assert result.report["orphans"] == []
        return {name: result.checks(name) for name in result.services}

    result = live.check()
    assert found(result) == {name: set() for name in edits}, result.stdout
    assert result.returncode == 0

    for name, edit in edits.items():
        edit.make(Provisioned(aws, live.cluster.service(name), balancers[name]))
    result = live.check()
    assert found(result) == {name: {edit.check} for name, edit in edits.items()}, result.stdout
    assert result.returncode == 1
