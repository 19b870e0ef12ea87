"""`lbdrift lint`, and the reading of files that it shares with --manifests."""

import io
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
    assert lbdrift.run("lint", "-f", "-", "-o", "json", stdin=RIGHT).report == {"findings": []}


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
    "empty.yaml": (b"", "no Kubernetes object"),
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
