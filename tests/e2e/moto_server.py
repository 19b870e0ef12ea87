"""moto on the loopback port given, with the one repair that the AWS controller needs."""

import sys

from moto import server
from moto.elb.models import FakeHealthCheck, LoadBalancer

create = LoadBalancer.__init__


def create_with_health_check(self, *arguments, **keywords) -> None:
    """AWS gives each new classic load balancer this probe. The controller crashes without one."""
    create(self, *arguments, **keywords)
    self.health_check = FakeHealthCheck(5, 10, 2, 30, "TCP:80")


if __name__ == "__main__":
    LoadBalancer.__init__ = create_with_health_check
    server.main(["-H", "127.0.0.1", "-p", sys.argv[1]])
