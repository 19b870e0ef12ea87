"""The kinds of change that test_differential.py makes, and the finding that each must cause."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import methodcaller

from live_aws import PREFIX, LiveAws
from random_services import RANGES, random_service

OLD_POLICY, NEW_POLICY = "ELBSecurityPolicy-2016-08", "ELBSecurityPolicy-TLS-1-2-2017-01"


@dataclass
class Provisioned:
    """A provisioned Service, and the edits that someone could make to it or its load balancer."""

    aws: LiveAws
    service: dict
    name: str

    def asked(self, key: str) -> str | None:
        return self.service["metadata"].get("annotations", {}).get(PREFIX + key)

    @property
    def port(self) -> dict:
        return self.service["spec"]["ports"][0]

    # A classic load balancer

    def classic(self, action: str, **parameters) -> dict:
        return getattr(self.aws.elb, action)(LoadBalancerName=self.name, **parameters)

    @property
    def description(self) -> dict:
        return self.aws.elb.describe_load_balancers(LoadBalancerNames=[self.name])[
            "LoadBalancerDescriptions"
        ][0]

    @property
    def own_group(self) -> str:
        (group,) = self.aws.ec2.describe_security_groups(
            Filters=[{"Name": "group-name", "Values": [f"k8s-elb-{self.name}"]}]
        )["SecurityGroups"]
        return group["GroupId"]

    def set_classic_attributes(self, **attributes) -> None:
        self.classic("modify_load_balancer_attributes", LoadBalancerAttributes=attributes)

    def set_classic_probe(self, **settings) -> None:
        self.classic(
            "configure_health_check", HealthCheck=self.description["HealthCheck"] | settings
        )

    def add_classic_listener(self, port: int = 25) -> None:
        self.classic(
            "create_load_balancer_listeners",
            Listeners=[{"Protocol": "TCP", "LoadBalancerPort": port, "InstancePort": 25}],
        )

    def delete_classic_listener(self) -> None:
        self.classic("delete_load_balancer_listeners", LoadBalancerPorts=[self.port["port"]])

    def redirect_classic_listener(self) -> None:
        self.delete_classic_listener()
        self.add_classic_listener(self.port["port"])

    def switch_off_proxy_protocol(self) -> None:
        self._set_backend_policies([])

    def switch_on_proxy_protocol(self, policy: str) -> None:
        self.classic(
            "create_load_balancer_policy",
            PolicyName=policy,
            PolicyTypeName="ProxyProtocolPolicyType",
            PolicyAttributes=[{"AttributeName": "ProxyProtocol", "AttributeValue": "true"}],
        )
        self._set_backend_policies([policy])

    def _set_backend_policies(self, policies: list[str]) -> None:
        self.classic(
            "set_load_balancer_policies_for_backend_server",
            InstancePort=self.port["nodePort"],
            PolicyNames=policies,
        )

    def retag_classic(self) -> None:
        self.aws.elb.add_tags(
            LoadBalancerNames=[self.name], Tags=[{"Key": "team", "Value": "other"}]
        )

    def attach_a_group(self) -> None:
        self._set_groups(*self.description["SecurityGroups"], self.aws.security_group(self.name))

    def attach_the_nodes_group(self) -> None:
        self._set_groups(*self.description["SecurityGroups"], self.aws.node_group)

    def detach_the_extra_groups(self) -> None:
        self._set_groups(self.own_group)

    def swap_the_own_group(self) -> None:
        self._set_groups(self.aws.security_group(self.name))

    def _set_groups(self, *groups: str) -> None:
        self.classic("apply_security_groups_to_load_balancer", SecurityGroups=groups)

    def drop_a_subnet(self) -> None:
        self.classic("detach_load_balancer_from_subnets", Subnets=self.description["Subnets"][:1])

    def deregister_instances(self) -> None:
        self.classic(
            "deregister_instances_from_load_balancer", Instances=self.description["Instances"]
        )

    def delete_classic(self) -> None:
        self.classic("delete_load_balancer")

    # Rules of security groups

    def open_classic_to_all(self) -> None:
        self._rule("authorize", self.own_group, self.port["port"], "0.0.0.0/0")

    def revoke_a_classic_range(self) -> None:
        self._rule("revoke", self.own_group, self.port["port"], RANGES[1])

    def open_node_port_to_all(self) -> None:
        self._rule("authorize", self.aws.node_group, self.port["nodePort"], "0.0.0.0/0")

    def revoke_a_node_port_range(self) -> None:
        self._rule("revoke", self.aws.node_group, self.port["nodePort"], RANGES[1])

    def revoke_the_node_port(self) -> None:
        port = self.port["nodePort"]
        for _, first, last, source in self.aws.node_rules():
            if first == last == port:
                self._rule("revoke", self.aws.node_group, port, source)

    def _rule(self, verb: str, group: str, port: int, source: str) -> None:
        getattr(self.aws.ec2, f"{verb}_security_group_ingress")(
            GroupId=group,
            IpProtocol=self.port["protocol"].lower(),
            FromPort=port,
            ToPort=port,
            CidrIp=source,
        )

    def shut_classic_out_of_the_nodes(self) -> None:
        self.aws.ec2.revoke_security_group_ingress(
            GroupId=self.aws.node_group,
            IpPermissions=[{"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": self.own_group}]}],
        )

    # An NLB

    @property
    def arn(self) -> str:
        return self.aws.elbv2.describe_load_balancers(Names=[self.name])["LoadBalancers"][0][
            "LoadBalancerArn"
        ]

    @property
    def listener(self) -> dict:
        listeners = self.aws.elbv2.describe_listeners(LoadBalancerArn=self.arn)["Listeners"]
        return next(each for each in listeners if each["Port"] == self.port["port"])

    @property
    def target_group(self) -> str:
        return self.listener["DefaultActions"][0]["TargetGroupArn"]

    def flip_cross_zone(self) -> None:
        off = self.asked("cross-zone-load-balancing-enabled") in (None, "false")
        self.set_network_attribute("load_balancing.cross_zone.enabled", "true" if off else "false")

    def set_network_attribute(self, key: str, value: str) -> None:
        self.aws.elbv2.modify_load_balancer_attributes(
            LoadBalancerArn=self.arn, Attributes=[{"Key": key, "Value": value}]
        )

    def set_network_probe(self, **settings) -> None:
        self.aws.elbv2.modify_target_group(TargetGroupArn=self.target_group, **settings)

    def set_network_listener(self, **settings) -> None:
        self.aws.elbv2.modify_listener(ListenerArn=self.listener["ListenerArn"], **settings)

    def serve_another_certificate(self) -> None:
        self.set_network_listener(
            Protocol="TLS", Certificates=[{"CertificateArn": self.aws.certificates[1]}]
        )

    def add_network_listener(self) -> None:
        group = self.aws.elbv2.create_target_group(
            Name=self.name, Protocol="TCP", Port=25, VpcId=self.aws.vpc
        )["TargetGroups"][0]["TargetGroupArn"]
        self.aws.elbv2.create_listener(
            LoadBalancerArn=self.arn,
            Protocol="TCP",
            Port=25,
            DefaultActions=[{"Type": "forward", "TargetGroupArn": group}],
        )

    def delete_network_listener(self) -> None:
        self.aws.elbv2.delete_listener(ListenerArn=self.listener["ListenerArn"])

    def deregister_targets(self) -> None:
        group = self.target_group
        health = self.aws.elbv2.describe_target_health(TargetGroupArn=group)
        self.aws.elbv2.deregister_targets(
            TargetGroupArn=group,
            Targets=[each["Target"] for each in health["TargetHealthDescriptions"]],
        )

    def untag_network(self) -> None:
        self.aws.elbv2.remove_tags(ResourceArns=[self.arn], TagKeys=["team"])

    def delete_network(self) -> None:
        self.aws.elbv2.delete_load_balancer(LoadBalancerArn=self.arn)

    # The Service

    def _patch(self, patch: dict) -> None:
        self.aws.cluster.patch_service(
            "{namespace}/{name}".format(**self.service["metadata"]), patch
        )

    def annotate(self, annotations: dict[str, str | None]) -> None:
        prefixed = {PREFIX + key: value for key, value in annotations.items()}
        self._patch({"metadata": {"annotations": prefixed}})

    def ask_for_tls(self) -> None:
        self.annotate({"ssl-cert": self.aws.certificates[0]})

    def turn_udp(self) -> None:
        ports = [port | {"protocol": "UDP"} for port in self.service["spec"]["ports"]]
        self.set_spec(ports=ports)

    def swap_node_ports(self) -> None:
        first, second, *rest = self.service["spec"]["ports"]
        self.set_spec(
            ports=[
                first | {"nodePort": second["nodePort"]},
                second | {"nodePort": first["nodePort"]},
                *rest,
            ]
        )

    def set_spec(self, **fields) -> None:
        self._patch({"spec": fields})


@dataclass
class Change:
    name: str
    make: Callable[[Provisioned], None]
    check: str
    # Texts that the Service must and must not contain, for the change to be this difference.
    needs: tuple[str, ...] = ()
    avoids: tuple[str, ...] = ()
    # The annotations that the fix must set, or with None remove. It must leave the others alone.
    corrects: dict[str, str | None] = field(default_factory=dict)
    # Whether the fix may delete the Service.
    recreates: bool = False
    # Why no command can end the finding. Without this, the commands must.
    person_decides: str = ""
    # Other findings that it must cause. The fix of `check` must end them too.
    also: tuple[str, ...] = ()

    @property
    def checks(self) -> set[str]:
        return {self.check, *self.also}

    @property
    def network(self) -> bool:
        return self.name.startswith("nlb-")

    def draw(self, seed: int, aws: LiveAws) -> dict:
        """A random Service, "shop/" and the change's name, that the change can be made to."""
        dice = random.Random(f"{seed} {self.name}")
        while True:
            drawn = random_service(dice, f"shop/{self.name}", self.network, aws)
            text = str([drawn["metadata"]["annotations"], drawn["spec"]])
            if all(each in text for each in self.needs) and not any(
                each in text for each in self.avoids
            ):
                return drawn


def annotation(key: str, value: str | None) -> Callable[[Provisioned], None]:
    return methodcaller("annotate", {key: value})


P, call = Provisioned, methodcaller
PLACEMENT = ("balancer-internal", "balancer-subnets")
CLASSIC_ONLY = (
    "idle",
    "draining",
    "proxy",
    "extra-",
    "timeout",
    "threshold",
    "interval",
    "backend",
)
INTERNAL = ("internal': 'true",)
TWO_RANGES = (RANGES[1], RANGES[2])

CONSOLE_EDITS = (
    Change(
        "classic-idle-timeout",
        call("set_classic_attributes", ConnectionSettings={"IdleTimeout": 3999}),
        "attributes",
    ),
    Change(
        "classic-draining-off",
        call("set_classic_attributes", ConnectionDraining={"Enabled": False}),
        "attributes",
        ("draining",),
    ),
    Change(
        "classic-probe-shortened", call("set_classic_probe", Interval=9, Timeout=2), "health-check"
    ),
    Change("classic-probe-moved", call("set_classic_probe", Target="TCP:9"), "health-check"),
    Change("classic-listener-added", P.add_classic_listener, "listeners"),
    Change("classic-listener-deleted", P.delete_classic_listener, "listeners"),
    Change(
        "classic-listener-redirected",
        P.redirect_classic_listener,
        "listeners",
        avoids=("proxy-protocol",),
    ),
    Change("classic-proxy-off", P.switch_off_proxy_protocol, "proxy-protocol", ("proxy-protocol",)),
    Change(
        "classic-proxy-on",
        call("switch_on_proxy_protocol", "k8s-proxyprotocol-enabled"),
        "proxy-protocol",
        avoids=("proxy-protocol",),
    ),
    Change(
        "classic-proxy-on-by-another-name",
        call("switch_on_proxy_protocol", "EnableProxyProtocol"),
        "proxy-protocol",
        avoids=("proxy-protocol",),
    ),
    Change("classic-retagged", P.retag_classic, "tags", ("team=shop",)),
    Change("classic-group-attached", P.attach_a_group, "security-groups"),
    Change(
        "classic-nodes-group-attached", P.attach_the_nodes_group, "security-groups", avoids=RANGES
    ),
    Change(
        "classic-group-detached",
        P.detach_the_extra_groups,
        "security-groups",
        ("extra-security-groups",),
    ),
    Change(
        "classic-own-group-swapped",
        P.swap_the_own_group,
        "source-ranges",
        (RANGES[1],),
        ("extra-",),
        also=("network-path",),  # the Nodes admit only the group that was taken off
    ),
    Change("classic-opened-to-all", P.open_classic_to_all, "source-ranges", (RANGES[1],)),
    Change("classic-range-revoked", P.revoke_a_classic_range, "source-ranges", TWO_RANGES),
    Change("classic-subnet-dropped", P.drop_a_subnet, "subnet", ("balancer-subnets",)),
    Change("classic-shut-out-of-the-nodes", P.shut_classic_out_of_the_nodes, "network-path"),
    Change("classic-instances-deregistered", P.deregister_instances, "targets"),
    Change("classic-deleted", P.delete_classic, "missing"),
    Change("nlb-cross-zone", P.flip_cross_zone, "attributes"),
    Change(
        "nlb-logs-off",
        call("set_network_attribute", "access_logs.s3.enabled", "false"),
        "attributes",
        ("access-log",),
    ),
    Change("nlb-probe-moved", call("set_network_probe", HealthCheckPort="9"), "health-check"),
    Change(
        "nlb-probe-interval",
        call("set_network_probe", HealthCheckIntervalSeconds=20),
        "health-check",
    ),
    Change(
        "nlb-probe-protocol",
        call("set_network_probe", HealthCheckProtocol="HTTP", HealthCheckPath="/"),
        "health-check",
        avoids=("healthcheck-protocol", "Local"),
    ),
    Change("nlb-listener-added", P.add_network_listener, "listeners"),
    Change("nlb-listener-deleted", P.delete_network_listener, "listeners"),
    Change("nlb-listener-made-tls", P.serve_another_certificate, "tls", avoids=("ssl-cert", "UDP")),
    Change(
        "nlb-certificate-swapped", P.serve_another_certificate, "tls", ("ssl-cert",), ("ssl-ports",)
    ),
    Change(
        "nlb-tls-policy",
        call("set_network_listener", SslPolicy=OLD_POLICY),
        "tls",
        (NEW_POLICY,),
        ("ssl-ports",),
    ),
    Change("nlb-untagged", P.untag_network, "tags", ("team=shop",)),
    Change("nlb-opened-to-all", P.open_node_port_to_all, "source-ranges", (RANGES[1],)),
    Change("nlb-range-revoked", P.revoke_a_node_port_range, "source-ranges", TWO_RANGES),
    Change("nlb-targets-deregistered", P.deregister_targets, "targets"),
    Change("nlb-deleted", P.delete_network, "missing"),
)

# Edits that the running controller does not follow, or not as they were meant.
SERVICE_EDITS = (
    Change(
        "classic-made-internal",
        annotation("internal", "true"),
        "exposure",
        avoids=PLACEMENT,
        recreates=True,
    ),
    Change(
        "classic-made-nlb",
        annotation("type", "nlb"),
        "duplicate",
        avoids=CLASSIC_ONLY,
    ),
    Change(
        "classic-made-nlb-in-capitals",
        annotation("type", "NLB"),
        "type",
        avoids=CLASSIC_ONLY,
        corrects={"type": "nlb"},
        recreates=True,
    ),
    Change(
        "classic-misspelt-internal",
        annotation("internl", "true"),
        "exposure",
        avoids=PLACEMENT,
        corrects={"internl": None, "internal": "true"},
        recreates=True,
    ),
    Change(
        "classic-misspelt-idle-timeout",
        annotation("connection-idle-timout", "120"),
        "attributes",
        avoids=("idle",),
        corrects={"connection-idle-timout": None, "connection-idle-timeout": "120"},
    ),
    Change(
        "classic-proxy-asked-as-true",
        annotation("proxy-protocol", "true"),
        "proxy-protocol",
        avoids=("proxy-protocol",),
        corrects={"proxy-protocol": "*"},
    ),
    Change(
        "classic-idle-timeout-in-words",
        annotation("connection-idle-timeout", "long"),
        "annotation-invalid",
        person_decides="only the author knows how long",
    ),
    Change(
        "classic-turned-udp",
        P.turn_udp,
        "listeners",
        avoids=CLASSIC_ONLY,
        corrects={"type": "nlb"},
        recreates=True,
    ),
    Change("classic-given-affinity", call("set_spec", sessionAffinity="ClientIP"), "sync-failed"),
    Change(
        "nlb-made-internal",
        annotation("internal", "true"),
        "exposure",
        avoids=PLACEMENT,
        recreates=True,
    ),
    Change(
        "nlb-made-public",
        annotation("internal", "false"),
        "exposure",
        INTERNAL,
        ("balancer-subnets",),
        recreates=True,
    ),
    Change(
        "nlb-given-the-other-controllers-scheme",
        annotation("scheme", "internal"),
        "exposure",
        avoids=PLACEMENT,
        corrects={"scheme": None, "internal": "true"},
        recreates=True,
    ),
    Change(
        "nlb-given-other-subnets",
        annotation("subnets", "public-a,public-b"),
        "subnet",
        INTERNAL,
        recreates=True,
    ),
    Change(
        "nlb-given-a-tag",
        annotation("additional-resource-tags", "team=shop"),
        "tags",
        avoids=("team=",),
    ),
    Change(
        "nlb-given-an-unhealthy-threshold",
        annotation("healthcheck-unhealthy-threshold", "7"),
        "health-check",
        avoids=("threshold",),
    ),
    Change(
        "nlb-misspelt-cross-zone",
        annotation("cross-zone-loadbalancing-enabled", "true"),
        "attributes",
        avoids=("cross-zone",),
        corrects={
            "cross-zone-loadbalancing-enabled": None,
            "cross-zone-load-balancing-enabled": "true",
        },
    ),
    Change(
        "nlb-given-draining",
        annotation("connection-draining-enabled", "true"),
        "annotation-ignored",
        corrects={"connection-draining-enabled": None},
    ),
    Change("nlb-turned-udp", P.turn_udp, "listeners", avoids=("ssl-cert", "UDP")),
    Change("nlb-turned-tls", P.ask_for_tls, "tls", avoids=("ssl-cert", "UDP")),
    Change(
        "nlb-turned-plain",
        annotation("ssl-cert", None),
        "tls",
        ("ssl-cert",),
        ("ssl-ports", "ssl-negotiation", "backend-protocol"),
    ),
    Change("nlb-node-ports-swapped", P.swap_node_ports, "listeners", ("p443", "p5432")),
    # Last, as the NLB's rules stay behind, and would open a later Service's node port.
    Change("nlb-made-classic", annotation("type", None), "duplicate", avoids=("ssl-cert", "UDP")),
)
