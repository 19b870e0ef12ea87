"""Recorded AWS state behind the ELB, ELBv2 and EC2 read APIs. botocore gives the wire shapes and checks SigV4."""

import fnmatch
import functools
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

import botocore.session
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from replay import Replay, Reply

KEY_ID, SECRET, SESSION_TOKEN = "ASIAREPLAYEXAMPLE", "replay/secret+key", "replay/session+token=="
APIS = {"2012-06-01": "elb", "2015-12-01": "elbv2", "2016-11-15": "ec2", "2011-06-15": "sts"}
XML = {"Content-Type": "text/xml"}
EC2_FILTERS = {
    "vpc-id": "VpcId",
    "group-id": "GroupId",
    "group-name": "GroupName",
    "subnet-id": "SubnetId",
    "allocation-id": "AllocationId",
    "public-ip": "PublicIp",
    "instance-id": "InstanceId",
    "instance-state-name": "State.Name",
    "private-ip-address": "PrivateIpAddress",
    "description": "Description",
    "network-interface-id": "NetworkInterfaceId",
    "attachment.instance-id": "Attachment.InstanceId",
    "addresses.private-ip-address": "PrivateIpAddresses.PrivateIpAddress",
    "ipv6-addresses.ipv6-address": "Ipv6Addresses.Ipv6Address",
    "route-table-id": "RouteTableId",
    "association.subnet-id": "Associations.SubnetId",
    "association.main": "Associations.Main",
}
TRAFFIC_CALLS = {
    "DescribeTargetHealth",
    "DescribeInstanceHealth",
    "DescribeInstances",
    "DescribeNetworkInterfaces",
    "DescribeRouteTables",
    "DescribeVpcs",
}


class Refusal(Exception):
    """args: the AWS error code, and its message."""


@functools.cache
def model(api: str):
    return botocore.session.get_session().get_service_model(api)


def to_xml(shape, value) -> str:
    if shape.type_name == "structure":
        parts = (
            (member.serialization.get("name", name), to_xml(member, value[name]))
            for name, member in shape.members.items()
            if value.get(name) is not None
        )
    elif shape.type_name == "list":
        parts = (
            (shape.member.serialization.get("name", "member"), to_xml(shape.member, item))
            for item in value
        )
    else:
        return escape(str(value).lower() if isinstance(value, bool) else str(value))
    return "".join(f"<{tag}>{inner}</{tag}>" if inner else f"<{tag}/>" for tag, inner in parts)


def error_reply(api: str, code: str, message: str, status: int = 400) -> Reply:
    error = f"<Code>{code}</Code><Message>{escape(message)}</Message>"
    if api == "ec2":
        return (
            status,
            XML,
            f"<Response><Errors><Error>{error}</Error></Errors><RequestID>0</RequestID></Response>",
        )
    return (
        status,
        XML,
        f"<ErrorResponse><Error><Type>Sender</Type>{error}</Error><RequestId>0</RequestId></ErrorResponse>",
    )


def listed(params: dict, prefix: str) -> list[str]:
    return [
        value for key, value in params.items() if re.fullmatch(re.escape(prefix) + r"\.\d+", key)
    ]


def pick(index: dict, keys: list[str], code: str) -> list:
    """As on AWS, one absent member fails the whole batch."""
    for key in keys:
        if key not in index:
            raise Refusal(code, f"'{key}' not found")
    return [index[key] for key in keys]


def reach(value, path: list[str]) -> list[str]:
    """Every value at a path of members, through any lists on the way."""
    if isinstance(value, list):
        return [found for item in value for found in reach(item, path)]
    if not path:
        return [str(value).lower() if isinstance(value, bool) else value]
    return reach(value[path[0]], path[1:]) if path[0] in value else []


class AwsReplay(Replay):
    @property
    def state(self) -> dict:
        return self._state

    @state.setter
    def state(self, state: dict) -> None:
        self._state = state
        self._classic = {
            lb["LoadBalancerDescription"]["LoadBalancerName"]: lb for lb in state.get("elb", [])
        }
        self._v2 = {lb["LoadBalancer"]["LoadBalancerArn"]: lb for lb in state.get("elbv2", [])}
        self._groups = {
            group["TargetGroup"]["TargetGroupArn"]: group
            for lb in self._v2.values()
            for group in lb["TargetGroups"]
        }
        self._listeners = {
            listener["Listener"]["ListenerArn"]: listener
            for lb in self._v2.values()
            for listener in lb["Listeners"]
        }
        self._tagged = self._v2 | self._groups | self._listeners

    def client_setup(self, _scratch: Path) -> tuple[list[str], dict[str, str]]:
        """The flags and environment that point lbdrift here."""
        flags = [
            "--cloud",
            "aws",
            "--region",
            self.settings["region"],
            "--cluster-name",
            self.settings["clusterName"],
        ]
        return flags, {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": SESSION_TOKEN,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def answer(self, method: str, target: str, headers, body: bytes) -> Reply:
        params = dict(parse_qsl(urlsplit(target).query) + parse_qsl(body.decode()))
        api, action = APIS.get(params.get("Version", ""), "unknown"), params.get("Action", "")
        if fault := self.note(f"{api}:{action}"):
            return fault
        if not self._signed(api, method, target, headers, body):
            self.violations.append(f"{api}:{action} has a wrong SigV4 signature")
            return error_reply(api, "SignatureDoesNotMatch", "the signature does not match", 403)
        if not action.startswith(("Describe", "Get")):
            self.violations.append(f"{api}:{action} is not a read")
        handler = getattr(self, f"_{api}_{action}", None)
        if handler is None or (action in TRAFFIC_CALLS and not self.settings.get("traffic")):
            return error_reply(api, "AccessDenied", f"{api}:{action} is not replayed", 403)
        try:
            result = to_xml(model(api).operation_model(action).output_shape, handler(params))
        except Refusal as refusal:
            return error_reply(api, *refusal.args)
        if api != "ec2":
            result = f"<{action}Result>{result}</{action}Result><ResponseMetadata><RequestId>0</RequestId></ResponseMetadata>"
        namespace = model(api).metadata["xmlNamespace"]
        return 200, XML, f'<{action}Response xmlns="{namespace}">{result}</{action}Response>'

    def _signed(self, api: str, method: str, target: str, headers, body: bytes) -> bool:
        claim = re.search(
            r"SignedHeaders=([^,]+),\s*Signature=(\w+)", headers.get("Authorization", "")
        )
        if not claim or headers.get("X-Amz-Security-Token") != SESSION_TOKEN:
            return False
        request = AWSRequest(
            method,
            self.url + target,
            {name: headers.get(name, "") for name in claim[1].split(";")},
            body,
        )
        request.context["timestamp"] = headers.get("X-Amz-Date", "")
        service = "elasticloadbalancing" if api.startswith("elb") else api
        signer = SigV4Auth(Credentials(KEY_ID, SECRET), service, self.settings["region"])
        return claim[2] == signer.signature(
            signer.string_to_sign(request, signer.canonical_request(request)), request
        )

    def _page(self, params: dict, field: str, items: list) -> dict:
        start = int(params.get("Marker", "at+/0=")[4:-1])
        size = int(params.get("PageSize", 400))
        if size > 400:
            raise Refusal("ValidationError", "PageSize must be at most 400")
        end = start + min(size, self.page_size)
        return {field: items[start:end], "NextMarker": f"at+/{end}=" if end < len(items) else None}

    def _batch(self, params: dict, name: str) -> list[str]:
        keys = listed(params, f"{name}.member")
        if len(keys) > 20:
            self.violations.append(
                f"{params['Action']} names {len(keys)} resources; the limit is 20"
            )
            raise Refusal("ValidationError", f"{name} must have at most 20 members")
        return keys

    def _one_classic(self, params: dict) -> dict:
        return pick(self._classic, [params.get("LoadBalancerName", "")], "LoadBalancerNotFound")[0]

    def _one_v2(self, params: dict) -> dict:
        return pick(self._v2, [params.get("LoadBalancerArn", "")], "LoadBalancerNotFound")[0]

    def _one_listener(self, params: dict) -> dict:
        return pick(self._listeners, [params.get("ListenerArn", "")], "ListenerNotFound")[0]

    def _elb_DescribeLoadBalancers(self, params: dict) -> dict:
        names = listed(params, "LoadBalancerNames.member") or list(self._classic)
        found = pick(self._classic, names, "LoadBalancerNotFound")
        return self._page(
            params, "LoadBalancerDescriptions", [lb["LoadBalancerDescription"] for lb in found]
        )

    def _elb_DescribeTags(self, params: dict) -> dict:
        names = self._batch(params, "LoadBalancerNames")
        found = pick(self._classic, names, "LoadBalancerNotFound")
        return {
            "TagDescriptions": [
                {"LoadBalancerName": name, "Tags": lb["Tags"]}
                for name, lb in zip(names, found, strict=True)
            ]
        }

    def _elb_DescribeLoadBalancerAttributes(self, params: dict) -> dict:
        return self._one_classic(params)

    def _elb_DescribeLoadBalancerPolicies(self, params: dict) -> dict:
        policies = {
            policy["PolicyName"]: policy
            for policy in self._one_classic(params).get("PolicyDescriptions", [])
        }
        return {
            "PolicyDescriptions": pick(
                policies, listed(params, "PolicyNames.member") or list(policies), "PolicyNotFound"
            )
        }

    def _elb_DescribeInstanceHealth(self, params: dict) -> dict:
        return {"InstanceStates": self._one_classic(params).get("InstanceStates", [])}

    def _elbv2_DescribeLoadBalancers(self, params: dict) -> dict:
        if names := self._batch(params, "Names"):
            by_name = {lb["LoadBalancer"]["LoadBalancerName"]: lb for lb in self._v2.values()}
            found = pick(by_name, names, "LoadBalancerNotFound")
        else:
            found = pick(
                self._v2,
                self._batch(params, "LoadBalancerArns") or list(self._v2),
                "LoadBalancerNotFound",
            )
        return self._page(params, "LoadBalancers", [lb["LoadBalancer"] for lb in found])

    def _elbv2_DescribeTags(self, params: dict) -> dict:
        arns = self._batch(params, "ResourceArns")
        found = pick(self._tagged, arns, "LoadBalancerNotFound")
        return {
            "TagDescriptions": [
                {"ResourceArn": arn, "Tags": item.get("Tags", [])}
                for arn, item in zip(arns, found, strict=True)
            ]
        }

    def _elbv2_DescribeLoadBalancerAttributes(self, params: dict) -> dict:
        return self._one_v2(params)

    def _elbv2_DescribeListeners(self, params: dict) -> dict:
        arns = self._batch(params, "ListenerArns")
        found = (
            pick(self._listeners, arns, "ListenerNotFound")
            if arns
            else self._one_v2(params)["Listeners"]
        )
        return self._page(params, "Listeners", [listener["Listener"] for listener in found])

    def _elbv2_DescribeListenerCertificates(self, params: dict) -> dict:
        return self._page(
            params, "Certificates", self._one_listener(params).get("Certificates", [])
        )

    def _elbv2_DescribeListenerAttributes(self, params: dict) -> dict:
        return {"Attributes": self._one_listener(params).get("Attributes", [])}

    def _elbv2_DescribeTargetGroups(self, params: dict) -> dict:
        if "LoadBalancerArn" in params:
            found = self._one_v2(params)["TargetGroups"]
        else:
            found = pick(
                self._groups,
                self._batch(params, "TargetGroupArns") or list(self._groups),
                "TargetGroupNotFound",
            )
        return self._page(params, "TargetGroups", [group["TargetGroup"] for group in found])

    def _elbv2_DescribeTargetGroupAttributes(self, params: dict) -> dict:
        return pick(self._groups, [params.get("TargetGroupArn", "")], "TargetGroupNotFound")[0]

    def _elbv2_DescribeTargetHealth(self, params: dict) -> dict:
        return {
            "TargetHealthDescriptions": self._elbv2_DescribeTargetGroupAttributes(params).get(
                "TargetHealthDescriptions", []
            )
        }

    def _ec2_find(self, params: dict, field: str, key: str, code: str) -> dict:
        index = {item[key]: item for item in self.state.get("ec2", {}).get(field, [])}
        found = pick(index, listed(params, key) or list(index), code)
        if sum(".Value." in parameter for parameter in params) > 200:
            self.violations.append(f"{params['Action']} has over 200 filter values")
            raise Refusal("FilterLimitExceeded", "at most 200 filter values are allowed")
        for parameter, name in params.items():
            if re.fullmatch(r"Filter\.\d+\.Name", parameter):
                wanted = listed(params, parameter.replace("Name", "Value"))
                exact, patterns = (
                    set(wanted),
                    [value for value in wanted if "*" in value or "?" in value],
                )
                found = [
                    item
                    for item in found
                    if any(
                        value in exact
                        or any(fnmatch.fnmatchcase(value, pattern) for pattern in patterns)
                        for value in self._ec2_values(item, name)
                    )
                ]
        if "MaxResults" not in params:
            return {field: found}
        start = int(params.get("NextToken", "at+/0=")[4:-1])
        end = start + min(
            int(params["MaxResults"]), max(self.page_size, 1000 if self.page_size >= 400 else 0)
        )
        return {field: found[start:end], "NextToken": f"at+/{end}=" if end < len(found) else None}

    @staticmethod
    def _ec2_values(item: dict, name: str) -> list[str]:
        tags = {tag["Key"]: tag["Value"] for tag in item.get("Tags", [])}
        if name == "tag-key":
            return list(tags)
        if name.startswith("tag:"):
            return [tags[name[4:]]] if name[4:] in tags else []
        if name not in EC2_FILTERS:
            raise Refusal("InvalidParameterValue", f"the filter '{name}' is not replayed")
        return reach(item, EC2_FILTERS[name].split("."))

    def _ec2_DescribeSecurityGroups(self, params: dict) -> dict:
        return self._ec2_find(params, "SecurityGroups", "GroupId", "InvalidGroup.NotFound")

    def _ec2_DescribeSubnets(self, params: dict) -> dict:
        return self._ec2_find(params, "Subnets", "SubnetId", "InvalidSubnetID.NotFound")

    def _ec2_DescribeAddresses(self, params: dict) -> dict:
        return self._ec2_find(params, "Addresses", "AllocationId", "InvalidAllocationID.NotFound")

    def _ec2_DescribeInstances(self, params: dict) -> dict:
        if "MaxResults" in params and listed(params, "InstanceId"):
            raise Refusal(
                "InvalidParameterCombination", "instance ids cannot be used with MaxResults"
            )
        page = self._ec2_find(params, "Instances", "InstanceId", "InvalidInstanceID.NotFound")
        return page | {
            "Reservations": [{"Instances": [instance]} for instance in page["Instances"]]
        }

    def _ec2_DescribeNetworkInterfaces(self, params: dict) -> dict:
        return self._ec2_find(
            params, "NetworkInterfaces", "NetworkInterfaceId", "InvalidNetworkInterfaceID.NotFound"
        )

    def _ec2_DescribeRouteTables(self, params: dict) -> dict:
        return self._ec2_find(params, "RouteTables", "RouteTableId", "InvalidRouteTableID.NotFound")

    def _ec2_DescribeVpcs(self, params: dict) -> dict:
        return self._ec2_find(params, "Vpcs", "VpcId", "InvalidVpcID.NotFound")

    def _sts_GetCallerIdentity(self, _params: dict) -> dict:
        return {
            "Account": "123456789012",
            "UserId": KEY_ID,
            "Arn": "arn:aws:sts::123456789012:assumed-role/lbdrift/replay",
        }
