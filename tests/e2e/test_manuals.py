"""The help, the man page, the completion and the docs agree with the program."""

import re
import subprocess

import pytest

from program import ROOT, tool

COMMANDS = ("run", "check", "explain", "lint")
FLAG = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]*|-[A-Za-z]\b)")


def flags_in(lines: list[str]) -> set[str]:
    return set(FLAG.findall(" ".join(lines)))


def flags_of_help(lbdrift, *command: str) -> set[str]:
    flags = flags_in(
        re.findall(r"^  (?:-\w, |    )--[a-z-]+", lbdrift.run("help", *command).stdout, re.M)
    )
    assert {"-h", "--help", "--ignore"} <= flags
    return flags


def complete(program, *words: str, env: dict | None = None) -> list[str]:
    script = """source "$1"; shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _lbdrift "$1"; echo "${COMPREPLY[@]}" """
    completion = ROOT / "deploy/package/lbdrift.bash"
    return subprocess.check_output(
        ["bash", "-c", script, "-", completion, program.binary, *words],
        env=program.environment(env),
        text=True,
    ).split()


def test_the_man_page_has_exactly_the_flags_of_the_help(lbdrift):
    page = (ROOT / "deploy/package/lbdrift.1").read_text().replace("\\-", "-")
    assert flags_in(re.findall(r"^\.TP\n(.*)", page, re.M)) == flags_of_help(lbdrift)


def test_the_configuration_page_has_exactly_the_flags_of_the_help(lbdrift):
    page = (ROOT / "docs/configuration.md").read_text()
    assert flags_in(re.findall(r"^\| (`-[^|]*)", page, re.M)) == flags_of_help(lbdrift)


@pytest.mark.parametrize("command", COMMANDS)
def test_completion_offers_each_flag_of_a_command(lbdrift, command):
    assert set(complete(lbdrift, command, "-")) == flags_of_help(lbdrift, command)


def test_completion_offers_commands_and_values(lbdrift):
    assert set(COMMANDS) <= set(complete(lbdrift, ""))
    assert complete(lbdrift, "-n", "shop", "-v", "ex") == ["explain"]
    assert complete(lbdrift, "check", "--cloud", "") == ["aws", "azure"]
    assert complete(lbdrift, "check", "--output", "=", "j") == ["json"]
    assert complete(lbdrift, "run", "--leader-elect", "--lis") == ["--listen"]


def test_completion_offers_the_services_of_the_given_namespace(stage, lbdrift):
    scene = stage("aws/classic-default")
    words = ("explain", "--kubeconfig", str(scene.cluster.kubeconfig), "-n", "shop", "")
    env = {"PATH": f"{tool('kubectl').parent}:/usr/bin:/bin"}
    assert complete(lbdrift, *words, env=env) == ["web"]


def test_every_check_has_the_section_that_alerts_link_to():
    header = (ROOT / "include/lbdrift/finding.h").read_text()
    names = set(re.findall(r"^    CHECK_(\w+),", header, re.M)) - {"NONE"}
    ids = {name.lower().replace("_", "-") for name in names} | {"orphan", "became-public"}
    page = (ROOT / "docs/checks.md").read_text()
    sections = dict(re.findall(r"^## ([a-z-]+)\n(.*?)(?=^## |\Z)", page, re.M | re.S))
    assert set(sections) == ids
    for check, text in sections.items():
        assert "**Usual causes.**" in text and "**Fix.**" in text, check


def test_the_annotations_page_is_what_the_catalogues_give(binary):
    generated = subprocess.check_output([binary.parent / "annotations_page"], text=True)
    assert (ROOT / "docs/annotations.md").read_text() == generated, (
        "docs/annotations.md is stale: cmake --build build --target annotations_doc"
    )
