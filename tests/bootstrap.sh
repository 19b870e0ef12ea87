# shellcheck shell=bash
# Sourced by tests/run, tests/conformance/run and the scripts in deploy/. Installs what the machine
# lacks: build packages from Debian, and the rest from conda-forge into a cache outside the checkout.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lbdrift

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

apt_get() {
  local become=()
  ((EUID == 0)) || become=(sudo)
  "${become[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

need_debian() {
  local package absent=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian; going on as if the equivalents of these were installed: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  local by_hand="as root, run: apt-get install ${absent[*]}"
  ((EUID == 0)) || command -v sudo >/dev/null || die "sudo is absent; $by_hand"
  echo "Installing from Debian: ${absent[*]}" >&2
  { apt_get update && apt_get install -y --no-install-recommends "${absent[@]}"; } || die "apt-get failed; $by_hand"
}

need_build_packages() {
  need_debian ca-certificates cmake gcc libc6-dev ninja-build libc-ares-dev libcjson-dev \
    libcurl4-openssl-dev libev-dev libexpat1-dev libssl-dev libyaml-dev zlib1g-dev "$@"
}

# need_conda NAME SPEC...: makes $cache/NAME, or completes it if its list of packages changed.
need_conda() {
  local prefix=$cache/$1 conda verb=create
  shift
  [[ -f $prefix/.complete && $(<"$prefix/.complete") == "$*" ]] && return
  conda=$(command -v micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1) || true
  [[ $conda ]] || die "install micromamba, mamba or conda first; it fetches $*"
  echo "Installing from conda-forge into $prefix: $*" >&2
  mkdir -p "$cache"
  (
    flock 9
    [[ -d $prefix/conda-meta ]] && verb=install
    "$conda" "$verb" -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 9>&- &&
      echo "$*" >"$prefix/.complete"
  ) 9>"$cache/lock" || die "${conda##*/} failed; if it does so again, remove $prefix"
}

need_tools() {
  need_conda tools python=3.12 botocore cryptography moto flask flask-cors openssl etcd \
    kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm pytest pytest-xdist ruff mypy \
    pyyaml kustomize
}

# Its kube-controller-manager still has the AWS provider built in.
need_controller() {
  need_conda controller kubernetes-server=1.25.3
}

# Apart from the tools, as it pins its own Python packages.
need_aws_cli() {
  need_conda aws-cli awscli
}

# Debian's, only unpacked: installing it would start a service. conda-forge's lacks promtool.
need_prometheus() {
  local prefix=$cache/prometheus
  [[ -x $prefix/bin/promtool ]] && return
  echo "Unpacking Debian's Prometheus into $prefix" >&2
  mkdir -p "$prefix"
  (
    scratch=$(mktemp -d) && cd "$scratch" || exit
    trap 'rm -rf "$scratch"' EXIT
    download prometheus 2>/dev/null || { apt_get update && download prometheus; } || exit
    [[ -x usr/bin/promtool ]] || download promtool || exit # a package of its own since Debian 13
    mv usr/bin "$prefix/bin.new" && rm -rf "${prefix:?}/bin" && mv "$prefix/bin.new" "$prefix/bin"
  ) || die "could not download Debian's prometheus; put prometheus and promtool into $prefix/bin"
}

# For the release's tests. The registry is only unpacked, as its service would listen on every address.
need_release_tools() {
  need_debian bubblewrap qemu-user runc skopeo umoci
  need_conda syft syft
  [[ -x $cache/registry/docker-registry ]] && return
  (
    scratch=$(mktemp -d) && cd "$scratch" || exit
    trap 'rm -rf "$scratch"' EXIT
    download docker-registry 2>/dev/null || { apt_get update && download docker-registry; } || exit
    install -D -t "$cache/registry" usr/bin/docker-registry
  ) || die "could not download Debian's docker-registry; put it into $cache/registry"
}

download() {
  apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" && dpkg-deb -x "$1"_*.deb .
}

# Runs the cache's Python, with the test tooling on its path.
tools_python() {
  PYTHONPATH=$root/tests/conformance:$root/tests/e2e exec "$cache/tools/bin/python" -B -s "$@"
}
