"""lbdrift against the real AWS controller, on random valid Services. changes.py lists what is done
to them.

What moto cannot represent is left to the recordings:
- Elastic IPs and private addresses of an NLB, which it drops.
- A classic listener's InstanceProtocol, which echoes Protocol; so no TLS on classic ones.
- The target group attributes for the PROXY protocol and the client's address.
- A classic probe's protocol in lower case.
- Unhealthy targets, but for a classic one's that a firewall blocks; and deletion protection.
- CloudTrail's events. As `lookup-events` finds nothing, and the AWS CLI is slow to start, that
  command is run once for each type of load balancer, and ends no finding.

Set LBDRIFT_SEED to try other Services, and LBDRIFT_CHANGES to a regular expression to follow the
fixes of only some changes.
"""

import os
import re
import time

import pytest

from changes import CONSOLE_EDITS, SERVICE_EDITS, Change, Provisioned
from kube import service_path
from live_aws import PREFIX, LiveAws, service
from program import Result
from scene import Setting
from waiting import wait_for

SEED = int(os.environ.get("LBDRIFT_SEED", "1"))
CHOSEN = re.compile(os.environ.get("LBDRIFT_CHANGES", ""))
LOOKUP = "aws cloudtrail lookup-events "
# Healthy, and sharing the Nodes' security group with the Service under repair.
NEIGHBOURS = (
    service("next-door/classic", {}),
    service("next-door/nlb", {"type": "nlb"}, loadBalancerSourceRanges=["192.0.2.0/24"]),
)


def name_of(item: dict) -> str:
    return "{namespace}/{name}".format(**item["metadata"])


def found(result: Result) -> dict[str, set[str]]:
    """The checks that fail, by Service. Each Service must have been judged, and no orphan seen."""
    assert set(result.states().values()) <= {"in-sync", "drifted"}, result.stdout + result.stderr
    assert result.report["orphans"] == []
    return {name: result.checks(name) for name in result.services}


def test_nothing_is_found_until_moto_changes_and_then_exactly_that(live):
    aws, edits = live.cloud, {f"shop/{edit.name}": edit for edit in CONSOLE_EDITS}
    for edit in edits.values():
        live.cloud.deploy(edit.draw(SEED, aws))
    balancers = {name: aws.wait_until_provisioned(name) for name in edits}
    aws.stop_controller()

    result = live.check()
    assert found(result) == {name: set() for name in edits}, result.stdout
    assert result.returncode == 0

    for name, edit in edits.items():
        edit.make(Provisioned(aws, live.cluster.service(name), balancers[name]))
    result = live.check()
    assert found(result) == {name: edit.checks for name, edit in edits.items()}, result.stdout
    assert result.returncode == 1


class Trial:
    """One change to one new Service, and its fix. `story` tells what happened."""

    def __init__(self, live: Setting, change: Change, looked_up: set[bool]) -> None:
        self.live, self.aws, self.change, self.looked_up = live, live.cloud, change, looked_up
        self.name = f"shop/{change.name}"
        self.story = [change.name]

    def run(self) -> None:
        change, cluster = self.change, self.live.cluster
        others_rules = self.aws.node_rules()
        self.aws.deploy(drawn := change.draw(SEED, self.aws))
        self.story.append(
            f"Service: {drawn['metadata']['annotations']} {drawn['spec']}".replace(PREFIX, "")
        )
        balancer = self.aws.wait_until_provisioned(self.name)
        self.aws.settle()
        if change in SERVICE_EDITS:
            # Events count whole seconds, and a failure must not tie with the first success.
            provisioned = int(time.time())
            wait_for(lambda: time.time() >= provisioned + 1, "the next second")
        change.make(Provisioned(self.aws, cluster.service(self.name), balancer))
        self.aws.settle()
        before = cluster.service(self.name)
        steps = self.expect(change.checks).findings(self.name)[change.check]["steps"]

        for step in steps:
            self.follow(step)
        commands = [step["command"] for step in steps if step["command"]]
        repairs = [command for command in commands if not command.startswith(LOOKUP)]
        if change.person_decides:
            assert not repairs, "the fix has a command, though a person must decide"
            self.expect(change.checks)
        else:
            assert repairs, "the fix has no command"
            self.aws.wait_for_retry(self.name)
            self.expect(set())
        self.expect_same_request(before, cluster.service(self.name))
        assert not others_rules - self.aws.node_rules(), "the Nodes lost another's rule"

    def expect(self, checks: set[str]) -> Result:
        """These findings on this Service, and none on any other."""
        result = self.live.check()
        self.story += [
            "{0}: {check}: expected {expected}, found {actual}, as {cause}".format(name, **finding)
            for name in result.services
            for finding in result.findings(name).values()
        ]
        assert found(result) == {name_of(each): set() for each in NEIGHBOURS} | {self.name: checks}
        return result

    def follow(self, step: dict) -> None:
        self.story.append(f"step: {step['text']}")
        if step["command"] and not self.is_repeated_lookup(step["command"]):
            self.story.append(f"  $ {step['command']}")
            done = self.aws.shell(step["command"], self.live.program.home)
            assert done.returncode == 0, done.stderr
            self.aws.settle()

    def is_repeated_lookup(self, command: str) -> bool:
        if not command.startswith(LOOKUP):
            return False
        repeated = self.change.network in self.looked_up
        self.looked_up.add(self.change.network)
        return repeated

    def expect_same_request(self, before: dict, after: dict) -> None:
        """A finding also ends when the request is withdrawn, but that is no fix."""

        def requests(item: dict) -> dict[str, str]:
            annotations = item["metadata"].get("annotations", {})
            return {
                key.removeprefix(PREFIX): value
                for key, value in annotations.items()
                if key.startswith("service.beta.kubernetes.io/")
            }

        meant = requests(before) | self.change.corrects
        assert requests(after) == {key: value for key, value in meant.items() if value is not None}
        for key in ("ports", "loadBalancerSourceRanges", "externalTrafficPolicy"):
            assert after["spec"].get(key) == before["spec"].get(key)
        if not self.change.recreates:
            assert after["metadata"]["uid"] == before["metadata"]["uid"], "it was recreated"

    def clean_up(self) -> None:
        self.live.cluster.call("DELETE", service_path(self.name))
        self.aws.settle()


def follow_until_failure(live: Setting, changes: list[Change]) -> list[str]:
    """Takes changes off the list. Returns the story of the one that failed, if any did."""
    for neighbour in NEIGHBOURS:
        live.cloud.deploy(neighbour)
        live.cloud.wait_until_provisioned(name_of(neighbour))
    looked_up: set[bool] = set()
    while changes:
        trial = Trial(live, changes.pop(0), looked_up)
        try:
            trial.run()
        except AssertionError as error:
            for event in live.cluster.events(trial.name, "SyncLoadBalancerFailed"):
                trial.story.append(f"the controller said: {event['message']}")
            return ["\n  ".join([*trial.story, f"FAILED: {error}"])]
        print(*trial.story, sep="\n  ")
        trial.clean_up()
    return []


def test_each_fix_ends_its_finding_and_causes_no_other(lbdrift, cluster):
    """One test, as the servers cost more to start than several changes do to follow."""
    changes = [each for each in CONSOLE_EDITS + SERVICE_EDITS if CHOSEN.search(each.name)]
    assert changes
    failures = []
    while changes:  # a fix that fails may have broken anything, so the rest get a new cloud
        with LiveAws(cluster) as aws:
            failures += follow_until_failure(Setting(lbdrift, cluster, aws), changes)
        cluster.clear()
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
