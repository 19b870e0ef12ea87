name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yml

  push:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    container:
      image: debian:12
      # The release's tests start containers of their own.
      options: --init --privileged
    defaults:
      run:
        shell: bash
    steps:
      - name: Install what the next steps need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag is the version
        run: |
          grep -qF "project(lbdrift VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt ||
            { echo "::error::$GITHUB_REF_NAME is not the version in CMakeLists.txt"; exit 1; }
      - name: Test the release
        run: |
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
          tests/run release
      - name: Push the image and the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          # skopeo and helm both read this file.
          skopeo login --authfile ~/.docker/config.json -u "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          deploy/release "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  publish:
    needs: push
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Publish dist/
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
