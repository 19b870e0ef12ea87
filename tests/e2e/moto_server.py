"""moto on the loopback port given, made to act as AWS does where the controller or a fix needs it."""

import functools
import re
import sys

from moto import backends, server
from moto.cloudtrail.responses import CloudTrailResponse
from moto.core.exceptions import RESTError
from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.ec2.models.security_groups import SecurityGroupBackend
from moto.elb.models import ELBBackend, FakeBackend, FakeHealthCheck, LoadBalancer
from moto.elb.responses import ELBResponse
from moto.elbv2.exceptions import DuplicateListenerError, TargetGroupNotFoundError
from moto.elbv2.models import ELBv2Backend


def repairs(owner: type, method: str):
    """Puts the function in the method's place. Its first argument is moto's own method, bound."""

    def install(repair):
        original = getattr(owner, method)

        @functools.wraps(original)
        def repaired(self, *arguments, **keywords):
            return repair(original.__get__(self), self, *arguments, **keywords)

        setattr(owner, method, repaired)

    return install


@repairs(SecurityGroupBackend, "_verify_group_will_respect_rule_count_limit")
def raise_the_quota(*_arguments, **_keywords):
    """A dozen NLBs need more than the default 60 rules in the Nodes' group."""


@repairs(LoadBalancer, "__init__")
def start_with_a_probe(create, balancer, *arguments, **keywords):
    """AWS gives each new classic load balancer this probe. The controller crashes without one."""
    create(*arguments, **keywords)
    balancer.health_check = FakeHealthCheck(5, 10, 2, 30, "TCP:80")


@repairs(ELBBackend, "delete_load_balancer_listeners")
def delete_one_at_a_time(delete, _backend, name, ports):
    """Given two ports, moto keeps both listeners and doubles the others."""
    for port in ports:
        delete(name, [port])


@repairs(ELBBackend, "create_load_balancer_listeners")
def learn_backend_ports(create, backend, name, ports):
    """moto sets policies only on the backend ports that the load balancer was created with."""
    balancer = create(name, ports)
    known = {each.instance_port for each in balancer.backends}
    balancer.backends += map(FakeBackend, {each["InstancePort"] for each in ports} - known)
    return balancer


@repairs(ELBBackend, "detach_load_balancer_from_subnets")
def keep_a_subnet(detach, backend, name, subnets):
    if set(backend.get_load_balancer(name).subnets) <= set(subnets):
        raise RESTError("InvalidConfigurationRequest", "Cannot remove all subnets")
    return detach(name, subnets)


def admits_probes(instance, balancer: LoadBalancer) -> bool:
    """Only by rules that name a group, as the controller and the fixes write no others."""
    port = int(re.search(r":(\d+)", balancer.health_check.target)[1])
    return any(
        rule.source_group.get("GroupId") in balancer.security_groups
        and (rule.ip_protocol == "-1" or int(rule.from_port) <= port <= int(rule.to_port))
        for group in instance.dynamic_group_list
        for rule in group.ingress_rules
    )


@repairs(ELBResponse, "describe_instance_health")
def fail_blocked_probes(_describe, response):
    """moto calls each running instance healthy, which would prove that its firewall is open."""
    name = response._get_param("LoadBalancerName")
    ec2 = ec2_backends[response.current_account][response.region]
    states = response.elb_backend.describe_instance_health(name, [])
    balancer = response.elb_backend.get_load_balancer(name)
    for state in states:
        if not admits_probes(ec2.get_instance(state["InstanceId"]), balancer):
            state |= {
                "State": "OutOfService",
                "ReasonCode": "Instance",
                "Description": "Instance has failed at least the UnhealthyThreshold number of "
                "health checks consecutively.",
            }
    return ActionResult({"InstanceStates": states})


@repairs(ELBv2Backend, "create_listener")
def refuse_a_taken_port(create, backend, load_balancer_arn, protocol, port, *rest, **keywords):
    """This refusal is why the controller cannot change the protocol of an NLB's port. Also, moto
    gives each listener a TLS policy, which makes the controller rewrite it on every pass."""
    taken = backend.describe_listeners(load_balancer_arn, None)
    if any(int(listener.port) == int(port) for listener in taken):
        raise DuplicateListenerError
    listener = create(load_balancer_arn, protocol, port, *rest, **keywords)
    if protocol != "TLS":
        listener.ssl_policy = None
    return listener


@repairs(ELBv2Backend, "modify_listener")
def modify_any_listener(modify, backend, arn, port, protocol, ssl_policy, certificates, actions):
    """moto refuses TLS and UDP here."""
    listener = modify(arn, port, None, ssl_policy, certificates, actions)
    listener.protocol = protocol or listener.protocol
    if listener.protocol != "TLS":
        listener.ssl_policy, listener.certificate, listener.certificates = None, None, []
    elif certificates:
        listener.certificate = certificates[0]["CertificateArn"]
        listener.certificates = [listener.certificate]
    return listener


@repairs(ELBv2Backend, "create_target_group")
def create_idempotently(create, backend, name, **settings):
    """AWS refuses a name that is taken only if the settings differ."""
    for group in backend.target_groups.values():
        if group.name == name and all(
            str(getattr(group, key.replace("healthcheck", "health_check"), value)) == str(value)
            for key, value in settings.items()
            if value
        ):
            return group
    return create(name, **settings)


@repairs(ELBv2Backend, "describe_target_groups")
def follow_the_listeners(describe, backend, load_balancer_arn, *rest, **keywords):
    """A target group belongs to a load balancer only while a listener forwards to it. moto never
    updates that, and takes a load balancer without target groups for an error."""
    for group in backend.target_groups.values():
        group.load_balancer_arns = [
            arn
            for arn, balancer in backend.load_balancers.items()
            if any(
                group.arn in backend._get_target_group_arns_from(action.data)
                for listener in balancer.listeners.values()
                for action in listener.default_actions
            )
        ]
    try:
        return describe(load_balancer_arn, *rest, **keywords)
    except TargetGroupNotFoundError:
        if load_balancer_arn:
            return []
        raise


def lookup_events(_response) -> str:
    """moto lacks this call, and records no events."""
    return '{"Events": []}'


if __name__ == "__main__":
    CloudTrailResponse.lookup_events = lookup_events
    # Listing its own folder twice for each request would take half of moto's time.
    modules = set(backends.list_of_moto_modules())
    backends.list_of_moto_modules = lambda: modules
    server.main(["-H", "127.0.0.1", "-p", sys.argv[1]])
