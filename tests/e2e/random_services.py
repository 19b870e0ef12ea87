"""Random Services that the AWS cloud controller accepts, and that moto can represent."""

import random

from live_aws import LiveAws, service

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


def random_service(dice: random.Random, name: str, network: bool, aws: LiveAws) -> dict:
    protocol = "UDP" if network and dice.random() < 0.2 else "TCP"
    ports = [
        {"name": f"p{port}", "port": port, "protocol": protocol}
        for port in dice.sample((80, 443, 5432, 8080, 9000), dice.randint(1, 3))
    ]
    internal = dice.random() < 0.4
    subnets = [f"{'private' if internal else 'public'}-{zone}" for zone in "ab"]
    annotations = (
        network_annotations(dice, aws.certificates[0], ports)
        if network
        else classic_annotations(dice, aws.spare_groups)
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
