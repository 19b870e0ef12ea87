# shellcheck shell=bash
# shellcheck disable=SC2154 # deploy/release and choose_architecture set the variables
# Says what is inside the static binary, where no scanner can see it: licences, records and an SBOM.

# Debian's package, and the vendor and product by which vulnerability databases know it.
declare -A linked=(
  [libc6]=gnu:glibc [libssl3]=openssl:openssl [libcurl4]=haxx:libcurl [libc-ares2]=c-ares:c-ares
  [libcjson1]=davegamble:cjson [libev4]=libev_project:libev [libexpat1]=libexpat_project:libexpat
  [libyaml-0-2]=pyyaml:libyaml [zlib1g]=zlib:zlib
)

# Files come from Debian's packages, not from this system, which may trust authorities of its own.
build_files() {
  local package
  rm -rf "$home/files"
  for package in "${!linked[@]}" ca-certificates base-files; do
    unpack_package "$(for_architecture "$package")" "$home/files"
  done
}

need_files() {
  build_once files "${!linked[@]}" ca-certificates base-files
}

# OpenSSL is built without Debian's patches, so its record must not claim Debian's revision.
record() {
  if [[ $1 == libssl3 ]]; then
    newest "$1:$arch" | sed -E 's/^(Version: .*)-.*/\1/'
  else
    newest "$(for_architecture "$1")"
  fi
}

# copy_licences FOLDER PACKAGE...
copy_licences() {
  local package folder=$1
  shift
  for package; do
    install -D -m 644 "$home/files/usr/share/doc/$package/copyright" "$folder/$package/copyright"
  done
}

# One CycloneDX component for each library of the chosen architecture.
components() {
  local package
  for package in "${!linked[@]}"; do
    record "$package" | jq -Rn --arg cpe "${linked[$package]}" '
      [inputs | capture("^(?<key>[^:]+): (?<value>.*)")] | from_entries
      | (.Source // .Package | split(" ")[0]) as $source
      | (.Version | sub("^[0-9]+:"; "") | capture("^(?<it>[0-9]+(\\.[0-9]+)*)").it) as $upstream
      | {type: "library", name: $source, version: .Version,
         purl: "pkg:deb/debian/\(.Package)@\(.Version | @uri)?distro=debian-12&upstream=\($source)",
         cpe: "cpe:2.3:a:\($cpe):\($upstream):*:*:*:*:*:*:*"}
      | .["bom-ref"] = .purl'
  done
}

# Reads components, and prints the SBOM.
sbom() {
  jq -s --arg version "$version" 'unique_by(.purl) | {
    bomFormat: "CycloneDX", specVersion: "1.5", version: 1,
    metadata: {component: {"bom-ref": "lbdrift", type: "application", name: "lbdrift",
                           version: $version, licenses: [{license: {id: "Apache-2.0"}}]}},
    components: ., dependencies: [{ref: "lbdrift", dependsOn: map(.purl)}]}'
}
