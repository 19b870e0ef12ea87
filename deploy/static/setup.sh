# shellcheck shell=bash
# What deploy/release and deploy/static/binary both start with.

# shellcheck source=tests/bootstrap.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tests/bootstrap.sh"
# shellcheck source=deploy/static/debian.sh
source "$root/deploy/static/debian.sh"
# shellcheck source=deploy/static/libraries.sh
source "$root/deploy/static/libraries.sh"
# shellcheck source=deploy/static/binary.sh
source "$root/deploy/static/binary.sh"

# Nothing of the caller's may shape the result.
shopt -s inherit_errexit
umask 022
export LC_ALL=C TZ=UTC
unset CFLAGS CPPFLAGS LDFLAGS GZIP TAR_OPTIONS DESTDIR CMAKE_BUILD_TYPE

# Waits for any other run that uses the cache, and makes the scratch folder $work.
begin_work() {
  mkdir -p "$cache/release"
  exec 8>"$cache/release/lock"
  flock 8
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
}
