# shellcheck shell=bash
# Compiles lbdrift against the static libraries of the chosen architecture.

# need_compilers ARCH...
need_compilers() {
  local each packages=(cmake dpkg-dev gcc make ninja-build perl xz-utils)
  command -v apt-get >/dev/null || die "the static build takes its libraries from Debian, and needs Debian 12"
  for each; do
    choose_architecture "$each"
    [[ $each == "$(dpkg --print-architecture)" ]] || packages+=("gcc-${triplet//_/-}")
  done
  need_debian "${packages[@]}"
}

# install_static PREFIX: the binary, stripped, and all else that `cmake --install` puts in place.
# shellcheck disable=SC2154 # choose_architecture sets these
install_static() {
  local build=$root/build-static-$arch
  need_libraries
  # Ninja would miss a new archive from Debian, whose files carry the time of their own build.
  local stamps=("$home"/{archives,cjson,openssl,curl}.done)
  if ! cat "${stamps[@]}" | cmp -s - "$build/libraries"; then
    rm -rf "$build"
    mkdir "$build"
    cat "${stamps[@]}" >"$build/libraries"
  fi
  echo "Building lbdrift for $arch" >&2
  {
    cmake -S "$root" -B "$build" "${cmake_options[@]}" -DLBDRIFT_STATIC=ON -DCURL_NO_CURL_CMAKE=ON \
      "-DCMAKE_STRIP=$(command -v "$triplet-strip")" -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' &&
      cmake --build "$build" --parallel "$(nproc)" &&
      cmake --install "$build" --strip --prefix "$1"
  } >"$build/log" 2>&1 || die "lbdrift did not build:"$'\n'"$(tail -n 30 "$build/log")"$'\n'"See $build/log"
}
