"""Each allocation of lbdrift and cJSON fails in turn. starve.c says how that takes one run."""

import re
from collections import Counter

import pytest


def without_time(report: str) -> str:
    return re.sub(r'"time":\s*"[^"]*"', "", report)


@pytest.mark.parametrize(
    "name",
    ["intent/helm-cost-tags-lost", "intent/awx-internal-on-own-metadata"],
    ids=["aws", "azure"],
)
def test_a_failed_allocation_gives_an_error_exit_and_no_report(stage, lbdrift, name):
    scene = stage(name)
    whole = scene.check()
    assert whole.returncode == 1

    lbdrift.binary = lbdrift.binary.with_name("lbdrift_starved")
    starved = scene.check(timeout=600)
    endings = Counter(re.findall(r"starved: exit (\S+)", starved.stderr))
    assert set(endings) == {"2"} and endings["2"] > 500
    assert starved.stderr.count("lbdrift: out of memory\n") == endings["2"]
    # The children share standard output, so the parent's report alone shows that they wrote none.
    assert (starved.returncode, without_time(starved.stdout)) == (1, without_time(whole.stdout))
