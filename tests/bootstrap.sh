# shellcheck shell=bash
# Sourced by tests/run, tests/conformance/run and deploy/demo. Installs what the machine lacks:
# build packages from Debian, and the rest from conda-forge into a cache outside the checkout.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lbdrift

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# need_conda NAME SPEC...: makes $cache/NAME, or completes it if its list of packages changed.
need_conda() {
  local prefix=$cache/$1 conda verb=create
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
  conda=$(command -v micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1) || true
  [[ $conda ]] || die "install micromamba, mamba or conda first; it fetches $*"
  echo "Installing from conda-forge into $prefix: $*" >&2
  mkdir -p "$cache"
  (
    flock 9
    [[ -d $prefix/conda-meta ]] && verb=install
    "$conda" "$verb" -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 9>&- &&
      echo "$*" >"$prefix/.packages"
  ) 9>"$cache/lock" || die "${conda##*/} failed; if it does so again, remove $prefix"
}

need_tools() {
  need_conda tools python=3.12 botocore moto flask flask-cors openssl etcd kubernetes-server=1.34 \
    kubernetes-client=1.34 kubernetes-helm pytest pytest-xdist ruff mypy pyyaml kustomize
}

# Its kube-controller-manager still has the AWS provider built in.
need_controller() {
  need_conda controller kubernetes-server=1.25.3
}

# Not Debian's package, which would start a service.
need_prometheus() {
  need_conda prometheus prometheus
}

# Runs the cache's Python, with the test tooling on its path.
tools_python() {
  PYTHONPATH=$root/tests/conformance:$root/tests/e2e exec "$cache/tools/bin/python" -B -s "$@"
}
