# shellcheck shell=bash
# shellcheck disable=SC2154 # deploy/release and choose_architecture set the variables
# Writes the image in the OCI layout. That takes only tar and JSON, so it needs no engine and no root.

oci=application/vnd.oci.image

# image_root BINARY FOLDER
image_root() {
  local package files=$home/files top=$2
  install -D "$1" "$top/usr/bin/lbdrift"
  install -D -m 644 "$root/LICENSE" "$top/usr/share/doc/lbdrift/LICENSE"
  mkdir -p "$top/etc/ssl/certs" "$top/var/lib/dpkg/status.d"
  awk 1 "$files"/usr/share/ca-certificates/mozilla/*.crt >"$top/etc/ssl/certs/ca-certificates.crt"

  copy_licences "$top/usr/share/doc" "${!linked[@]}" ca-certificates
  cp -rL "$files/usr/share/common-licenses" "$top/usr/share/"
  # Vulnerability scanners read these.
  install -m 644 "$files/usr/lib/os-release" "$files/etc/debian_version" "$top/etc/"
  for package in "${!linked[@]}" ca-certificates; do
    record "$package" >"$top/var/lib/dpkg/status.d/$package"
  done

  printf '%s\n' 'root:x:0:0::/:/sbin/nologin' 'lbdrift:x:65532:65532::/:/sbin/nologin' >"$top/etc/passwd"
  printf '%s\n' 'root:x:0:' 'lbdrift:x:65532:' >"$top/etc/group"
}

digest() {
  echo "sha256:$(sha256sum <"$1" | cut -d ' ' -f 1)"
}

# blob TYPE: stores standard input, and prints its descriptor.
blob() {
  local file sum
  mkdir -p "$work/image/blobs/sha256"
  file=$(mktemp -p "$work")
  cat >"$file"
  sum=$(digest "$file")
  jq -cn --arg type "$oci.$1" --arg digest "$sum" --argjson size "$(stat -c %s "$file")" \
    '{mediaType: $type, $digest, $size}'
  mv "$file" "$work/image/blobs/sha256/${sum#*:}"
}

# image_manifest BINARY: stores the image of the chosen architecture, and prints its descriptor.
image_manifest() {
  local layer config
  image_root "$1" "$work/root-$arch"
  steady_tar "$work/root-$arch" etc usr var >"$work/layer.tar"
  layer=$(gzip -9n <"$work/layer.tar" | blob layer.v1.tar+gzip)
  # The settings are those of deploy/image/Containerfile.
  config=$(jq -cn --arg arch "$arch" --arg version "$version" --arg layer "$(digest "$work/layer.tar")" '
    (env.SOURCE_DATE_EPOCH | tonumber | todate) as $created | {
      $created, architecture: $arch, os: "linux",
      config: {User: "65532:65532", Env: ["PATH=/usr/bin"], ExposedPorts: {"9732/tcp": {}},
               Entrypoint: ["/usr/bin/lbdrift"], Cmd: ["run"],
               Labels: {"org.opencontainers.image.title": "lbdrift",
                        "org.opencontainers.image.licenses": "Apache-2.0",
                        "org.opencontainers.image.version": $version}},
      rootfs: {type: "layers", diff_ids: [$layer]},
      history: [{$created, created_by: "deploy/release"}]}' | blob config.v1+json)
  jq -cn --arg type "$oci.manifest.v1+json" --argjson config "$config" --argjson layer "$layer" \
    '{schemaVersion: 2, mediaType: $type, $config, layers: [$layer]}' | blob manifest.v1+json |
    jq -c --arg arch "$arch" '.platform = {architecture: $arch, os: "linux"}'
}

# Reads the descriptors of the manifests, and prints the archive.
image_archive() {
  jq -cs --arg type "$oci.index.v1+json" '{schemaVersion: 2, mediaType: $type, manifests: .}' |
    blob index.v1+json | jq -c --arg version "$version" \
    '{schemaVersion: 2, manifests: [.annotations = {"org.opencontainers.image.ref.name": $version}]}' \
    >"$work/image/index.json"
  echo '{"imageLayoutVersion":"1.0.0"}' >"$work/image/oci-layout"
  steady_tar "$work/image" blobs index.json oci-layout
}
