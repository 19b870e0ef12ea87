"""`lbdrift lint`, and the reading of files that it shares with --manifests."""

import io
import json
import subprocess
import zipfile

import pytest

from program import tool

INTERNAL = "service.beta.kubernetes.io/azure-load-balancer-internal"
SERVICE = f"""\
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  annotations:
    {INTERNAL}: %s
spec:
  type: LoadBalancer
  ports: [{{port: 80}}]
"""
RIGHT, WRONG = SERVICE % '"true"', SERVICE % '"True"'


def places(result) -> list[tuple[str, int]]:
    return [(finding["file"], finding["line"]) for finding in result.report["findings"]]


def zipped() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as plan:
        plan.writestr("tfplan", "x")
    return archive.getvalue()


def test_a_finding_has_its_file_line_and_fix(lbdrift, tmp_path):
    (tmp_path / "web.yaml").write_text(WRONG)
    result = lbdrift.run("lint", "-f", "web.yaml")
    assert result.returncode == 1
    assert result.stdout.startswith("web.yaml:7: annotation-invalid: Service shop/web: ")
    assert f'{INTERNAL}: "true"' in result.stdout
    assert lbdrift.run("lint", "-f", "web.yaml", "--ignore", f"shop/*:{INTERNAL}").returncode == 0


def test_a_valid_manifest_passes_in_silence(lbdrift):
    result = lbdrift.run("lint", "-f", "-", stdin=RIGHT)
    assert (result.returncode, result.stdout) == (0, "")
    report = lbdrift.run("lint", "-f", "-", "-o", "json", stdin=RIGHT).report
    assert report == {"findings": [], "accepted": [], "hints": [], "errors": []}


def test_the_output_of_helm_template_names_the_template(lbdrift, tmp_path):
    (tmp_path / "chart/templates").mkdir(parents=True)
    (tmp_path / "chart/Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    (tmp_path / "chart/templates/a.yaml").write_text(RIGHT)
    (tmp_path / "chart/templates/b.yaml").write_text(SERVICE % "{{ .Values.internal }}")
    rendered = subprocess.run(
        [tool("helm"), "template", tmp_path / "chart", "--set", "internal=true"],
        env=lbdrift.environment(),
        capture_output=True,
        check=True,
    ).stdout
    [finding] = lbdrift.run("lint", "-f", "-", "-o", "json", stdin=rendered).report["findings"]
    assert finding["template"] == "web/templates/b.yaml"
    assert rendered.decode().splitlines()[finding["line"] - 1].strip() == f"{INTERNAL}: true"
    assert "a boolean" in finding["cause"]


def test_a_chart_in_a_folder_is_left_out_and_a_kustomization_is_not_applied(lbdrift, tmp_path):
    chart = tmp_path / "repository/chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    (chart / "templates/web.yaml").write_text(SERVICE % "{{ .Values.internal }}")
    (chart.parent / "web.yaml").write_text(RIGHT)
    (chart.parent / "kustomization.yaml").write_text("resources: [web.yaml]\n")

    whole = lbdrift.run("lint", "-f", chart.parent)
    assert whole.returncode == 0
    assert whole.stderr.count("chart is a Helm chart, and is left out") == 1
    assert "kustomize build" in whole.stderr
    alone = lbdrift.run("lint", "-f", chart)
    assert alone.returncode == 2
    assert "helm template" in alone.stderr


def test_a_folder_is_read_in_order_at_any_depth_without_hidden_files(lbdrift, tmp_path):
    for name in ("b.YML", "a/c.yaml", ".git/d.yaml", "notes.txt"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(WRONG)
    (tmp_path / "in/a/loop").symlink_to("..")
    result = lbdrift.run("lint", "-f", "in", "-o", "json")
    assert places(result) == [("in/a/c.yaml", 7), ("in/b.YML", 7)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_gives_the_same_line(lbdrift, tmp_path, encoding):
    (tmp_path / "web.yaml").write_bytes(WRONG.replace("\n", "\r\n").encode(encoding))
    assert places(lbdrift.run("lint", "-f", "web.yaml", "-o", "json")) == [("web.yaml", 7)]


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
REFUSED = {
    "broken.yaml": (b"a: b\n\tc: d\n", "broken.yaml:2: "),
    "kind.yaml": (RIGHT.replace("Service", "service").encode(), 'v1 has no kind "service"'),
    "kindless.yaml": (
        RIGHT.replace("kind:", "Kind:").encode(),
        "kindless.yaml:1: an object has no kind",
    ),
    "nameless.yaml": (RIGHT.replace("name: web", "name:").encode(), "no metadata.name"),
    "joined.yaml": ((RIGHT + "---" + RIGHT).encode(), "joined.yaml:11: text after ---"),
    "empty.yaml": (b"", "no Kubernetes object"),
    "helm-error.yaml": (b"Error: no such chart\n", "no Kubernetes object"),
    "template.yaml": (b"a:\n  {{- toYaml .Values.a }}\n  b: c\n", "helm template"),
    "main.tf": (b'resource "a" "b" {}', "terraform show -json"),
    "plan.out": (zipped(), "binary Terraform plan"),
    "a.tfstate": (b'{"terraform_version": "1", "lineage": "a"}', "terraform show -json"),
    "plan.json": (b'{"format_version": "1.2"}', "--manifests"),
    "aliases.yaml": (ALIAS_BOMB.encode(), "limit"),
    "deep.yaml": (b"[" * 100_000, "limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(lbdrift, tmp_path, name):
    content, cause = REFUSED[name]
    (tmp_path / name).write_bytes(content)
    result = lbdrift.run("lint", "-f", name)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_file_past_the_limit_is_refused(lbdrift, tmp_path):
    with (tmp_path / "big.yaml").open("wb") as big:
        big.truncate(65 << 20)
    result = lbdrift.run("lint", "-f", "big.yaml")
    assert result.returncode == 2
    assert "big.yaml: larger than the limit of 64 MiB" in result.stderr


def test_a_value_cannot_write_to_the_terminal(lbdrift):
    result = lbdrift.run("lint", "-f", "-", stdin=SERVICE % r'"\e[2J\nforged"')
    assert result.returncode == 1
    assert "\x1b" not in result.stdout
    assert "\nforged" not in result.stdout


BROKEN = {
    "unrelated.json": (b'{\n// comment\n"a": 1,,}', 1),
    "binary.yaml": (b"\x00\x01\x02", 1),
    "account.yaml": (b"kind: ServiceAccount\n\ta: b\n", 1),
    "service.json": (b'{"kind": "Service",,}', 2),
    "list.json": (b'{"kind": "ServiceList", "items": [{', 2),
    "namespace.yaml": (b"kind: Namespace\n\tlbdrift/expect: exposure=internal\n", 2),
    "values.yaml": (f'a:\n  {INTERNAL}: "true\n'.encode(), 2),
    "patch.yaml": (f"- path: /metadata/annotations/{INTERNAL.replace('/', '~1')}\n\ta".encode(), 2),
    "utf-16.yaml": (RIGHT.encode("utf-16-le"), 2),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_in_a_folder_is_an_error_only_if_it_matters(lbdrift, tmp_path, name):
    content, code = BROKEN[name]
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(content)
    (tmp_path / "in/web.yaml").write_text(WRONG)
    result = lbdrift.run("lint", "-f", "in", "-o", "json")
    assert (result.returncode, places(result)) == (code, [("in/web.yaml", 7)])
    assert f"in/{name}" in result.stderr
    assert len(result.report["errors"]) == code - 1
    assert lbdrift.run("lint", "-f", f"in/{name}", "-f", "in/web.yaml").returncode == 2


def test_the_documents_after_a_broken_one_are_judged(lbdrift):
    result = lbdrift.run("lint", "-f", "-", "-o", "json", stdin="a: [\n---\n" + WRONG)
    assert (result.returncode, places(result)) == (2, [("standard input", 9)])


@pytest.mark.parametrize("glob", ["*/old/*", "old", "old/", "./in/old", "**/old/**", "bad.*"])
def test_exclude_takes_the_usual_spellings(lbdrift, tmp_path, glob):
    (tmp_path / "in/old").mkdir(parents=True)
    (tmp_path / "in/old/bad.yaml").write_text(WRONG)
    (tmp_path / "in/older.yaml").write_text(WRONG)
    result = lbdrift.run("lint", "in", "in/old/bad.yaml", "--exclude", glob, "-o", "json")
    assert places(result) == [("in/older.yaml", 7)]


def test_the_values_of_a_chart_in_a_folder_are_read(lbdrift, tmp_path):
    (tmp_path / "in/chart").mkdir(parents=True)
    (tmp_path / "in/chart/Chart.yaml").write_text("apiVersion: v2\nname: web\n")
    (tmp_path / "in/chart/values.yaml").write_text(
        f'kind: DaemonSet\nservice:\n  annotations:\n    {INTERNAL}: "True"\n'
    )
    assert places(lbdrift.run("lint", "in", "-o", "json")) == [("in/chart/values.yaml", 4)]


@pytest.mark.parametrize(
    "value",
    [
        "${A}",
        "$A",
        "{{ a }}",
        '"{{ .Values.a }}"',
        "ENC[AES256]",
        '"#{A}#"',
        "__A__",
        "<path:a#b>",
        "ref+vault://a",
        '"{% a %}"',
    ],
)
def test_a_placeholder_is_no_finding(lbdrift, value):
    flags = ("--cloud", "azure", "--expect", "exposure=internal")
    result = lbdrift.run("lint", "-f", "-", *flags, stdin=SERVICE % value)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("count", [2, 2000])
@pytest.mark.parametrize("form", ["json", "yaml", "array", "typed json", "typed yaml"])
def test_each_item_of_a_list_is_judged_once(lbdrift, form, count):
    items = [
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {
                "name": f"web-{n}",
                "annotations": {INTERNAL: "true" if n % 2 else "True"},
            },
            "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]},
        }
        for n in range(count)
    ]
    bare = [{"metadata": item["metadata"], "spec": item["spec"]} for item in items]
    if form == "json":
        text = json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=1)
    elif form == "array":
        text = json.dumps(items, indent=1)
    elif form == "typed json":
        text = json.dumps({"apiVersion": "v1", "items": bare, "kind": "ServiceList"}, indent=1)
    elif form == "typed yaml":
        lines = "".join(f"- {json.dumps(item)}\n" for item in bare)
        text = f"apiVersion: v1\nkind: ServiceList\nitems:\n{lines}"
    else:
        lines = "".join(f"- {json.dumps(item)}\n" for item in items)
        text = f"apiVersion: v1\nitems:\n{lines}kind: List\n"
    wrong = [n for n, line in enumerate(text.splitlines(), 1) if '"True"' in line]
    result = lbdrift.run("lint", "-f", "-", "-o", "json", stdin=text)
    assert (result.returncode, [line for _, line in places(result)]) == (1, wrong)
    assert lbdrift.run("lint", "-f", "-", stdin=text[: text.rindex("port")]).returncode == 2


def test_values_are_merged_as_helm_merges_them(lbdrift, tmp_path):
    def lost(*files: str) -> list[tuple[str, int]]:
        flags = [word for name in files for word in ("--values", name)]
        plain = RIGHT.replace(INTERNAL, "other")
        return places(lbdrift.run("lint", "-f", "-", "-o", "json", *flags, stdin=plain))

    (tmp_path / "base.yaml").write_text("replicas: 1\nservice:\n  port: 80\n")
    (tmp_path / "asks.yaml").write_text(f"service:\n  annotations:\n    {INTERNAL}: true\n")
    (tmp_path / "null.yaml").write_text(f"service: {{annotations: {{{INTERNAL}: null}}}}\n")
    (tmp_path / "off.yaml").write_text("service: {enabled: false}\n")
    (tmp_path / "empty.yaml").write_text("# nothing\n")
    assert lost("base.yaml", "asks.yaml", "empty.yaml", "base.yaml") == [("asks.yaml", 3)]
    assert lost("null.yaml", "asks.yaml") == [("asks.yaml", 3)]
    assert lost("asks.yaml", "null.yaml") == lost("asks.yaml", "off.yaml") == []


def test_values_for_a_part_that_may_be_off_give_a_hint(lbdrift, tmp_path):
    (tmp_path / "v.yaml").write_text(
        f"service: {{internal: {{annotations: {{{INTERNAL}: true}}}}}}"
    )
    labels = "labels: {app.kubernetes.io/instance: web-internal, helm.sh/chart: web-1.0.0}"
    rendered = RIGHT.replace(INTERNAL, "other").replace("web", f"web-internal\n  {labels}")
    result = lbdrift.run("lint", "-f", "-", "--values", "v.yaml", stdin=rendered)
    assert result.returncode == 0
    assert result.stdout.startswith("hint: v.yaml:1: ")


@pytest.mark.parametrize("content", ["- a\n", "a: [\n", "password: secret\n\tb: c\n"])
def test_broken_values_are_an_error_beside_the_other_findings(lbdrift, tmp_path, content):
    (tmp_path / "v.yaml").write_text(content)
    result = lbdrift.run("lint", "-f", "-", "--values", "v.yaml", stdin=WRONG)
    assert result.returncode == 2
    assert "--values: v.yaml:" in result.stderr and "secret" not in result.stderr
    assert "annotation-invalid" in result.stdout


@pytest.mark.parametrize(
    ("words", "left"),
    [
        (". --exclude .* --exclude in/old", ["./in/web/old/bad.yaml"]),
        ("in --exclude ./old", ["in/web/old/bad.yaml"]),
        ("in/ --exclude /old", ["in/web/old/bad.yaml"]),
        ("in/old/ in/web --exclude ./in/old", ["in/web/old/bad.yaml"]),
        ("in/old in/web --exclude in/old/*.yaml", ["in/web/old/bad.yaml"]),
        ("TOP/in/old --exclude in", ["TOP/in/old/bad.yaml"]),
    ],
)
def test_exclude_leaves_out_no_more_than_it_names(lbdrift, tmp_path, words, left):
    for folder in ("in/old", "in/web/old"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "bad.yaml").write_text(WRONG)
    result = lbdrift.run("lint", *words.replace("TOP", str(tmp_path)).split(), "-o", "json")
    assert [file.replace(str(tmp_path), "TOP") for file, _ in places(result)] == left
    assert result.returncode == 1


SIDE = "---\napiVersion: a.io/v1\nkind: %s\nmetadata: {name: a}\nspec: {%s}\n"
ASKS, LIMITS = f"annotations: {{{INTERNAL}: true}}", "loadBalancerSourceRanges: [10.0.0.0/8]"


@pytest.mark.parametrize(
    ("value", "kind", "spec", "code"),
    [
        (ASKS, "Proxy", ASKS, 0),
        (LIMITS, "Proxy", LIMITS, 0),
        (ASKS, "Proxy", f"annotations: {{{INTERNAL}-subnet: a}}", 1),
        (LIMITS, "Proxy", "loadBalancerSourceRanges: []", 1),
        (ASKS, "Ingress", ASKS, 1),
        (ASKS, "CustomResourceDefinition", f"description: such as {INTERNAL}", 1),
        (LIMITS, "CustomResourceDefinition", LIMITS, 1),
    ],
)
def test_a_mere_mention_does_not_hide_a_lost_value(lbdrift, tmp_path, value, kind, spec, code):
    (tmp_path / "v.yaml").write_text(f"service:\n  {value}\n")
    rendered = RIGHT.replace(INTERNAL, "other") + SIDE % (kind, spec)
    result = lbdrift.run("lint", "-f", "-", "--values", "v.yaml", "-o", "json", stdin=rendered)
    assert (result.returncode, places(result)) == (code, [("v.yaml", 2)] * code)


def test_a_baseline_knows_a_values_file_with_or_without_its_dot(lbdrift, tmp_path):
    (tmp_path / "v.yaml").write_text(f"annotations: {{{INTERNAL}-nonsense: a}}\n")
    command = ("lint", "-f", "-", "-o", "json", "--values")
    old = lbdrift.run(*command, "./v.yaml", stdin=RIGHT)
    (tmp_path / "old.json").write_text(old.stdout)
    new = lbdrift.run(*command, "v.yaml", "--baseline", "old.json", stdin=RIGHT)
    assert (old.returncode, new.returncode) == (1, 0)


def test_a_baseline_accepts_old_findings_and_can_be_renewed(lbdrift, tmp_path):
    (tmp_path / "web.yaml").write_text(WRONG)
    (tmp_path / "values.yaml").write_text(f"annotations: {{{INTERNAL}x: a}}\n")
    command = ("lint", "web.yaml", "values.yaml", "-o", "json")
    (tmp_path / "old.json").write_text(lbdrift.run(*command).stdout)
    (tmp_path / "web.yaml").write_text("# moved down\n" + WRONG)
    accepted = lbdrift.run(*command, "--baseline", "old.json")
    assert (accepted.returncode, accepted.report["findings"]) == (0, [])
    assert [each["reason"] for each in accepted.report["accepted"]] == ["baseline"] * 2
    assert "2 accepted" in lbdrift.run(*command[:3], "--baseline", "old.json").stderr

    (tmp_path / "new.json").write_text(accepted.stdout)
    (tmp_path / "web.yaml").write_text(WRONG + "---\n" + WRONG.replace("web", "api"))
    [new] = lbdrift.run(*command, "--baseline", "new.json").report["findings"]
    assert new["name"] == "api"


def test_what_is_ignored_or_overruled_is_listed(lbdrift):
    def accepted(manifest: str, *flags: str) -> list[tuple[str, str]]:
        result = lbdrift.run("lint", "-f", "-", "-o", "json", *flags, stdin=manifest)
        assert result.returncode == 0
        return [(each["check"], each["reason"]) for each in result.report["accepted"]]

    assert accepted(WRONG, "--ignore", "all") == [("annotation-invalid", "ignored")]
    public = SERVICE % '"false"\n    lbdrift/expect: exposure=public'
    assert accepted(public, "--expect", "exposure=internal") == [("policy", "overruled")]


def test_the_controller_implies_the_cloud(lbdrift):
    flags = ("lint", "-f", "-", "--controller", "aws-cloud-controller")
    assert ": exposure: " in lbdrift.run(*flags, stdin=RIGHT).stdout
    assert "is for --cloud aws" in lbdrift.run(*flags, "--cloud", "azure", stdin=RIGHT).stderr
    assert "eks-auto-mode" in lbdrift.run(*flags[:-1], "other", stdin=RIGHT).stderr


ODD_NAME = "a b,c:%#\n::error::é.yaml"
HARMLESS = RIGHT.replace("annotations:", f"annotations:\n    {INTERNAL}-x-y-z: a")


def test_workflow_commands_keep_text_as_text(lbdrift, tmp_path):
    (tmp_path / ODD_NAME).write_text(SERVICE % r'"100%0A\n::stop-commands::x"')
    (tmp_path / "z.yaml").write_text(HARMLESS)
    first, second = lbdrift.run("lint", ".", "-o", "github").stdout.splitlines()
    assert first.startswith(r"::error file=a b%2Cc%3A%25#\n%3A%3Aerror%3A%3Aé.yaml,line=7,")
    assert "100%250A" in first
    assert second.startswith("::warning file=z.yaml,line=7,title=lbdrift annotation-invalid::")


def test_sarif_has_a_rule_a_level_and_a_location_for_each_finding(lbdrift, tmp_path):
    (tmp_path / ODD_NAME).write_text(SERVICE % '"[a](b)"')
    (tmp_path / "z.yaml").write_text(HARMLESS)
    log = json.loads(lbdrift.run("lint", ".", "-o", "sarif").stdout)
    [run] = log["runs"]
    assert log["version"] == "2.1.0" and run["invocations"][0]["executionSuccessful"]
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert {result["ruleId"] for result in run["results"]} <= rules
    assert [result["level"] for result in run["results"]] == ["error", "warning"]
    assert r"\[a\](b)" in run["results"][0]["message"]["text"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b%2Cc%3A%25%23%0A%3A%3Aerror%3A%3A%C3%A9.yaml"},
        "region": {"startLine": 7},
    }
    failed = json.loads(lbdrift.run("lint", "absent.yaml", "-o", "sarif").stdout)
    assert not failed["runs"][0]["invocations"][0]["executionSuccessful"]
