# shellcheck shell=bash
# Fetches Debian's packages and sources for both architectures. apt gets lists of its own for
# that, so the system needs no second architecture and no deb-src entry.

apt_home=${cache:?}/release/apt
apt_options=(-qq -o "Dir::Etc::SourceList=$apt_home/sources.list" -o Dir::Etc::SourceParts=-
  -o "Dir::State::Lists=$apt_home/lists" -o "Dir::Cache=$apt_home/cache"
  -o "Dir::Cache::pkgcache=pkgcache.bin" -o Dir::State::status=/dev/null
  -o APT::Architectures::=amd64 -o APT::Architectures::=arm64 -o Acquire::Languages=none
  -o Acquire::GzipIndexes=false -o "APT::Sandbox::User=$(id -un)")

# Takes the mirrors that the system uses for its own release of Debian.
update_lists() {
  local codename options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  mkdir -p "$apt_home"/{lists,cache/archives}/partial
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    grep -E "/debian(-security)?/ $codename(-security|-updates)? main$" | sort -u |
    while read -r mirror; do
      printf '%s\n' "deb $options $mirror" "deb-src $options $mirror"
    done >"$apt_home/sources.list" || die "apt has no mirror of Debian $codename in its sources"
  apt-get "${apt_options[@]}" --error-on=any update >&2 || die "apt-get update failed"
  touch "$apt_home/updated"
}

# newest PACKAGE:ARCH: its record, as dpkg would keep it.
newest() {
  apt-cache "${apt_options[@]}" --no-all-versions show "$1" |
    grep -E '^(Package|Source|Version|Architecture|Maintainer|Homepage):' || die "Debian has no package $1"
  echo 'Status: install ok installed'
}

# unpack_package PACKAGE:ARCH FOLDER
unpack_package() (
  scratch=$(mktemp -d) && cd "$scratch" || exit
  trap 'rm -rf "$scratch"' EXIT
  apt-get "${apt_options[@]}" download "$1"
  dpkg-deb -x ./*.deb "$2"
)

# unpack_source NAME: into ./source, with Debian's patches.
unpack_source() {
  apt-get "${apt_options[@]}" source --download-only "$1"
  dpkg-source --no-check -q -x ./*.dsc source
}

# unpack_upstream_source NAME: into ./source, as its authors released it.
unpack_upstream_source() {
  apt-get "${apt_options[@]}" source --tar-only "$1"
  tar -xf ./*.orig.tar.?z --one-top-level=source --strip-components=1
}
