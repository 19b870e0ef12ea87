"""deploy/rights grants the calls that the code can make, and no others.

Each cloud sends only what is in its table of operations, where each row names its permission.
"""

import json
import re

import pytest

from program import ROOT

ROW = re.compile(r'\[(\w+)\] = \{\s*(?:"\w+",\s*)?"(\w+:\w+|Microsoft\.[\w/]+)"')


def granted(cloud: str) -> list[str]:
    if cloud == "azure":
        return json.loads((ROOT / "deploy/rights/azure-role.json").read_text())["Actions"]
    (statement,) = json.loads((ROOT / "deploy/rights/aws-policy.json").read_text())["Statement"]
    assert (statement["Effect"], statement["Resource"]) == ("Allow", "*")
    return statement["Action"]


def source_of(cloud: str) -> str:
    return "".join(file.read_text() for file in (ROOT / "cloud" / cloud).rglob("*.c"))


@pytest.mark.parametrize("cloud", ["aws", "azure"])
def test_the_permissions_are_exactly_the_codes_operations(cloud):
    assert sorted(granted(cloud)) == sorted(
        {permission for _, permission in ROW.findall(source_of(cloud))}
    )


@pytest.mark.parametrize("cloud", ["aws", "azure"])
def test_no_operation_stands_unused_in_its_table(cloud):
    source = source_of(cloud)
    beside_the_table = set(re.findall(r"\w+", ROW.sub("", source)))
    assert [row for row, _ in ROW.findall(source) if row not in beside_the_table] == []


@pytest.mark.parametrize(("cloud", "read"), [("aws", r"\w+:Describe\w+"), ("azure", r".*/read")])
def test_every_permission_is_a_read(cloud, read):
    assert [permission for permission in granted(cloud) if not re.fullmatch(read, permission)] == []
