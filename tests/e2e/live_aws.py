"""The real AWS service controller (Kubernetes 1.25.3), provisioning load balancers in moto."""

import contextlib
import itertools
import socket
import subprocess
import sys
from pathlib import Path

import botocore.session
from botocore.config import Config

from cluster import short_uid
from kube import Kube, service_path
from program import CACHE
from sealed import TOOLS, free_port, kill, sealed_environment, spawn
from waiting import wait_for

REGION, CLUSTER_NAME = "us-east-1", "prod"
KEYS = {"AWS_ACCESS_KEY_ID": "AKIAEXAMPLE", "AWS_SECRET_ACCESS_KEY": "example"}
PREFIX = "service.beta.kubernetes.io/aws-load-balancer-"
OWNED = {"Key": f"kubernetes.io/cluster/{CLUSTER_NAME}", "Value": "owned"}
CONTROLLER = CACHE / "controller/bin/kube-controller-manager"
AWS_CLI = CACHE / "aws-cli/bin/aws"


def service(name: str, annotations: dict[str, str], **spec) -> dict:
    """A LoadBalancer Service "namespace/name". The annotations' keys lack PREFIX."""
    namespace, name = name.split("/")
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "namespace": namespace,
            "name": name,
            "annotations": {PREFIX + key: value for key, value in annotations.items()},
        },
        "spec": {"type": "LoadBalancer", "ports": [{"name": "http", "port": 80}]} | spec,
    }


class LiveAws:
    """`elb`, `elbv2` and `ec2` are clients of moto, which holds a VPC with two Nodes.

    `subnets` maps the Name tags public-a, public-b, private-a and private-b to their ids.
    `spare_groups` and `certificates` hold two of each, for annotations to name.
    """

    def __init__(self, cluster: Kube) -> None:
        self.cluster, self.port = cluster, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.subnets: dict[str, str] = {}
        self._markers = itertools.count()

    def __enter__(self) -> "LiveAws":
        with contextlib.ExitStack() as stack:
            moto = spawn(
                [
                    sys.executable,
                    "-B",
                    "-s",
                    Path(__file__).with_name("moto_server.py"),
                    str(self.port),
                ],
                self.cluster.dir / "moto.log",
                sealed_environment(self.cluster.dir) | {"MOTO_EC2_LOAD_DEFAULT_AMIS": "false"},
            )
            stack.callback(kill, moto)
            self.elb, self.elbv2, self.ec2, self.acm = map(
                self._client, ("elb", "elbv2", "ec2", "acm")
            )
            wait_for(self._listens, "moto", 180)
            self._make_network()
            self._make_nodes()
            self.spare_groups = [self.security_group(name) for name in ("audit", "office")]
            self.certificates = [
                self.acm.request_certificate(DomainName=f"{host}.example.com")["CertificateArn"]
                for host in ("shop", "other")
            ]
            self.start_controller()
            stack.callback(self.stop_controller)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_) -> None:
        self._stack.close()

    def client_setup(self, _scratch: Path) -> tuple[list[str], dict[str, str]]:
        """The flags and environment that point lbdrift here."""
        return ["--cloud", "aws", "--region", REGION, "--cluster-name", CLUSTER_NAME], KEYS | {
            "AWS_ENDPOINT_URL": self.url
        }

    def _client(self, api: str):
        """Reads none of the user's AWS files or profiles, and uses no proxy."""
        absent = (None, None, str(self.cluster.dir / "no-aws-file"), None)
        session = botocore.session.Session(
            {
                "profile": (None, None, None, None),
                "config_file": absent,
                "credentials_file": absent,
                "defaults_mode": (None, None, "legacy", None),
            }
        )
        return session.create_client(
            api,
            REGION,
            endpoint_url=self.url,
            aws_access_key_id=KEYS["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=KEYS["AWS_SECRET_ACCESS_KEY"],
            config=Config(proxies={}, read_timeout=180),
        )

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _make_network(self) -> None:
        ec2 = self.ec2
        self.vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=self.vpc)
        routes = ec2.create_route_table(VpcId=self.vpc)["RouteTable"]["RouteTableId"]
        ec2.create_route(RouteTableId=routes, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
        for index, name in enumerate(("public-a", "public-b", "private-a", "private-b")):
            subnet = ec2.create_subnet(
                VpcId=self.vpc, CidrBlock=f"10.0.{index}.0/24", AvailabilityZone=REGION + name[-1]
            )["Subnet"]["SubnetId"]
            self.subnets[name] = subnet
            role = "elb" if name.startswith("public") else "internal-elb"
            ec2.create_tags(
                Resources=[subnet],
                Tags=[
                    OWNED,
                    {"Key": "Name", "Value": name},
                    {"Key": f"kubernetes.io/role/{role}", "Value": "1"},
                ],
            )
            if role == "elb":
                ec2.associate_route_table(RouteTableId=routes, SubnetId=subnet)

    def security_group(self, name: str) -> str:
        return self.ec2.create_security_group(GroupName=name, Description=name, VpcId=self.vpc)[
            "GroupId"
        ]

    def node_rules(self) -> set[tuple]:
        """What the Nodes' group admits, as (protocol, first port, last port, range or group)."""
        (group,) = self.ec2.describe_security_groups(GroupIds=[self.node_group])["SecurityGroups"]
        return {
            (
                rule["IpProtocol"],
                rule.get("FromPort"),
                rule.get("ToPort"),
                source.get("CidrIp") or source["GroupId"],
            )
            for rule in group["IpPermissions"]
            for source in rule["IpRanges"] + rule["UserIdGroupPairs"]
        }

    def _make_nodes(self) -> None:
        self.node_group = self.security_group("nodes")
        self.ec2.authorize_security_group_ingress(
            GroupId=self.node_group,
            IpPermissions=[
                {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": self.node_group}]}
            ],
        )
        self.ec2.create_tags(Resources=[self.node_group], Tags=[OWNED])
        for zone in "ab":
            self.add_node(f"node-{zone}", zone)

    def add_node(self, name: str, zone: str) -> str:
        """Returns the id of its instance."""
        instance = self.ec2.run_instances(
            ImageId="ami-12345678",
            MinCount=1,
            MaxCount=1,
            SubnetId=self.subnets[f"private-{zone}"],
            SecurityGroupIds=[self.node_group],
        )["Instances"][0]["InstanceId"]
        self.ec2.create_tags(Resources=[instance], Tags=[OWNED])
        self.cluster.call(
            "POST",
            "/api/v1/nodes",
            {
                "metadata": {"name": name},
                "spec": {"providerID": f"aws:///{REGION}{zone}/{instance}"},
                "status": {"conditions": [{"type": "Ready", "status": "True"}]},
            },
        )
        return instance

    def deploy(self, item: dict) -> None:
        """Creates a Service with a ready endpoint on each Node, so that the traffic checks apply."""
        namespace, name = item["metadata"]["namespace"], item["metadata"]["name"]
        self.cluster.create(item)
        self.cluster.create(
            {
                "apiVersion": "discovery.k8s.io/v1",
                "kind": "EndpointSlice",
                "metadata": {
                    "namespace": namespace,
                    "name": name,
                    "labels": {"kubernetes.io/service-name": name},
                },
                "addressType": "IPv4",
                "ports": item["spec"]["ports"],
                "endpoints": [
                    {"addresses": [address], "nodeName": node, "conditions": {"ready": True}}
                    for node, address in (("node-a", "10.0.2.200"), ("node-b", "10.0.3.200"))
                ],
            }
        )

    def _cloud_config(self) -> str:
        """Without all four keys and each override, it asks instance metadata or the real AWS."""
        text = f"[Global]\nZone = {REGION}a\nVPC = {self.vpc}\nSubnetID = {self.subnets['public-a']}\nKubernetesClusterID = {CLUSTER_NAME}\n"
        for number, api in enumerate(("ec2", "elasticloadbalancing", "autoscaling", "kms"), 1):
            text += f'[ServiceOverride "{number}"]\nService = {api}\nRegion = {REGION}\nURL = {self.url}\nSigningRegion = {REGION}\n'
        return text

    def start_controller(self) -> None:
        """On starting, it repairs what it can of every load balancer."""
        assert CONTROLLER.is_file(), f"{CONTROLLER} is absent; tests/run installs it"
        config = self.cluster.dir / "aws.conf"
        config.write_text(self._cloud_config())
        self._controller = spawn(
            [
                CONTROLLER,
                f"--kubeconfig={self.cluster.kubeconfig}",
                "--cloud-provider=aws",
                f"--cloud-config={config}",
                "--controllers=service",
                "--leader-elect=false",
                "--secure-port=0",
                "--configure-cloud-routes=false",
            ],
            self.cluster.dir / "controller.log",
            sealed_environment(self.cluster.dir) | KEYS,
        )

    def stop_controller(self) -> None:
        kill(self._controller)

    def wait_until_provisioned(self, name: str) -> str:
        """Returns the name of the Service's load balancer."""

        def provisioned() -> bool:
            assert self._controller.poll() is None, (
                self.cluster.dir / "controller.log"
            ).read_text()[-3000:]
            failures = self.cluster.events(name, "SyncLoadBalancerFailed")
            assert not failures, f"the controller failed on {name}: {failures[0]['message']}"
            return bool(self.cluster.service(name)["status"]["loadBalancer"])

        wait_for(provisioned, f"the controller to provision {name}", 180)
        return f"a{short_uid(self.cluster.service(name)['metadata']['uid'])}"

    def settle(self) -> None:
        """Returns once the controller has acted on each edit so far, and its Events are stored.

        It has one queue of Services and one of Events, so a marker that has come out of both was
        behind all else. The marker's type keeps the controller from calling AWS for it.
        """
        name = f"default/marker-{next(self._markers)}"
        self.cluster.create(service(name, {"type": "external"}))
        wait_for(lambda: self.cluster.service(name)["metadata"].get("finalizers"), "the controller")
        self.cluster.call("DELETE", service_path(name))
        wait_for(lambda: self.cluster.events(name, "DeletedLoadBalancer"), "the controller")

    def wait_for_retry(self, name: str) -> None:
        """If the controller's last pass over the Service failed, waits until it has made another."""

        def last_pass() -> dict:
            outcomes = ("EnsuredLoadBalancer", "SyncLoadBalancerFailed")
            return max(
                (event for event in self.cluster.events(name) if event["reason"] in outcomes),
                key=lambda event: int(event["metadata"]["resourceVersion"]),
            )

        if (last := last_pass())["type"] == "Warning":
            wait_for(lambda: last_pass() != last, f"the controller to retry {name}", 180)
            self.settle()

    def shell(self, command: str, folder: Path) -> subprocess.CompletedProcess:
        """Runs a line in `folder`, with a kubectl and an AWS CLI that can reach only this cluster
        and moto. It sets no region."""
        assert AWS_CLI.is_file(), f"{AWS_CLI} is absent; tests/run installs it"
        environment = sealed_environment(self.cluster.dir) | KEYS
        environment |= {
            "PATH": f"{AWS_CLI.parent}:{TOOLS}:{environment['PATH']}",
            "KUBECONFIG": str(self.cluster.kubeconfig),
            "AWS_ENDPOINT_URL": self.url,
        }
        return subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
