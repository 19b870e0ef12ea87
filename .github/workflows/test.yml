name: Test
on:
  pull_request:
  push:
    branches: [main]
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: debian:12
      options: --init
    steps:
      - name: Install what the next steps need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Build and test
        run: |
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
          tests/run
      - name: Try the action on this project's own manifests
        uses: ./deploy/action
        with:
          binary: build-release/lbdrift
          paths: deploy/sidecar/common/objects
