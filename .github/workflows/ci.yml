name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade test runs a released commit.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the sandbox's user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag leadline .
      - name: Allow the sandbox's user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # doctor exits with 1, since there is no App.
      - name: Run tofu in the image's sandbox
        run: >-
          docker run --rm --network none --read-only --tmpfs /tmp --cap-drop ALL
          --security-opt seccomp=unconfined --security-opt apparmor=unconfined
          leadline doctor | tee /dev/stderr | grep -E '^ +ok +sandbox'
