# shellcheck shell=bash
# The static libraries of one architecture, in a system root under the cache. Most are Debian's
# archives. OpenSSL, curl and cJSON are compiled, and again only when their source or recipe changes.

archives=(libc6-dev linux-libc-dev libc-ares-dev libev-dev libexpat1-dev libyaml-dev zlib1g-dev)

# Sets the variables that the functions below and their callers use.
choose_architecture() {
  arch=$1
  case $arch in
    amd64) cpu=x86_64 cpu_flags=-fcf-protection ;;
    arm64) cpu=aarch64 cpu_flags=-mbranch-protection=standard ;;
    *) die "no architecture '$arch'; choose amd64 or arm64" ;;
  esac
  triplet=$cpu-linux-gnu home=${cache:?}/release/$arch
  sysroot=$home/root
  export PKG_CONFIG_LIBDIR=/nonexistent PKG_CONFIG_PATH= # or CMake would ask it about the host's libraries
  cmake_options=(-G Ninja -DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$cpu"
    "-DCMAKE_C_COMPILER=$home/bin/static-gcc" "-DCMAKE_FIND_ROOT_PATH=$sysroot"
    "-DCMAKE_LIBRARY_ARCHITECTURE=$triplet" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}"=ONLY"
    -DCMAKE_EXE_LINKER_FLAGS=-static-pie
    -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INSTALL_LIBDIR=lib --no-warn-unused-cli)
}

# The name by which apt knows a package. Of ours, only the certificates have no architecture.
for_architecture() {
  if [[ $1 == ca-certificates ]]; then echo "$1"; else echo "$1:$arch"; fi
}

# The flags are in a script, as OpenSSL would put its command line, with these paths, into the binary.
# -B and -L prefer the root's glibc: the cross compiler's own lacks Debian's security updates.
write_compiler() {
  mkdir -p "$home/bin"
  printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$triplet-gcc" "--sysroot=$sysroot" \
    -isystem "$sysroot/usr/include/$triplet" -isystem "$sysroot/usr/include" \
    -{B,L}"$sysroot/usr/lib/$triplet" "-ffile-prefix-map=$home=." -fPIE "$cpu_flags" \
    -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 \
    -ffunction-sections -fdata-sections)" >"$home/bin/static-gcc"
  chmod +x "$home/bin/static-gcc"
}

build_archives() {
  local package
  for package in "${archives[@]}"; do
    unpack_package "$package:$arch" "$sysroot"
  done
  find "$sysroot" -name '*.so' -delete
}

# Debian's archive lacks the legacy provider, which reads the PKCS#12 files of older tools.
build_openssl() {
  unpack_upstream_source openssl
  cd source || exit
  export PATH=$home/bin:$PATH SOURCE_DATE_EPOCH=1
  ./Configure "linux-$cpu" CC=static-gcc "AR=$triplet-ar" "RANLIB=$triplet-ranlib" \
    CFLAGS="-Os -DOPENSSL_TLS_SECURITY_LEVEL=2" --prefix=/usr --libdir=lib --openssldir=/etc/ssl \
    no-{shared,module,dso,engine,autoload-config,tests,async,comp,ui-console} \
    no-{ssl3,dtls,srp,srtp,psk,cmp,cms,ct,ts,ec2m,sm2,sm3,sm4} \
    no-{aria,bf,blake2,camellia,cast,idea,md4,mdc2,ocb,rmd160,seed,siphash,siv,whirlpool}
  make -j"$(nproc)" build_libs
  make DESTDIR="$sysroot" install_dev
}

# Debian's archive would bring Kerberos, LDAP, SSH and more. CMake cannot run curl's tests of
# poll and /dev/urandom when it cross-compiles, so it is given their results.
build_curl() {
  unpack_source curl
  cmake -S source -B build "${cmake_options[@]}" -DCMAKE_BUILD_TYPE=MinSizeRel \
    -D{HTTP_ONLY,ENABLE_ARES,CURL_USE_OPENSSL}=ON \
    -DCURL_DISABLE_{COOKIES,NETRC,ALTSVC,HSTS,DOH,NTLM,OPENSSL_AUTO_LOAD_CONFIG}=ON \
    -D{BUILD_SHARED_LIBS,BUILD_CURL_EXE,BUILD_TESTING}=OFF \
    -D{CURL_USE_LIBPSL,CURL_USE_LIBSSH2,USE_LIBIDN2}=OFF \
    -DCURL_CA_PATH=none -DCURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt \
    -DHAVE_POLL_FINE=1 -DRANDOM_FILE=/dev/urandom
  cmake --build build --parallel "$(nproc)"
  DESTDIR=$sysroot cmake --install build
}

# Debian has no archive of it.
build_cjson() {
  unpack_source cjson
  "$home/bin/static-gcc" -O2 -c source/cJSON.c
  install -D -m 644 source/cJSON.h "$sysroot/usr/include/cjson/cJSON.h"
  "$triplet-ar" rcsD "$sysroot/usr/lib/libcjson.a" cJSON.o
}

# build_once NAME PACKAGE...: runs build_NAME, unless it has run for these versions of the packages.
build_once() {
  local name=$1 package key status
  shift
  key=$({
    declare -f "build_$name"
    cat "$home/bin/static-gcc"
    for package; do newest "$(for_architecture "$package")"; done
  } | sha256sum)
  [[ -f $home/$name.done && $(<"$home/$name.done") == "$key" ]] && return
  echo "Building $name for $arch" >&2
  rm -rf "$home/work" "$home/$name.done"
  mkdir -p "$home/work" "$sysroot"
  # Not "( ... ) || die", which would let the build go on after an error.
  set +e
  (
    set -e
    cd "$home/work"
    "build_$name"
  ) >"$home/$name.log" 2>&1
  status=$?
  set -e
  ((status == 0)) || die "$name did not build:"$'\n'"$(tail -n 20 "$home/$name.log")"$'\n'"See $home/$name.log"
  rm -rf "$home/work"
  echo "$key" >"$home/$name.done"
}

need_libraries() {
  write_compiler
  build_once archives "${archives[@]}"
  build_once cjson libcjson1
  build_once openssl libssl3
  build_once curl libcurl4 libssl3 libc-ares-dev zlib1g-dev
}
