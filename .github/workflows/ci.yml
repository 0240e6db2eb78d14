name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # .ci/run installs Debian's packages, as root
    timeout-minutes: 90
    env:
      # The real data are not in this repository, so the tests that need them skip.
      HANS_TEST_DATA: ""
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      UV_TORCH_BACKEND: cpu
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
      - if: github.event_name == 'workflow_dispatch'
        run: .ci/versions oldest && .ci/versions newest
