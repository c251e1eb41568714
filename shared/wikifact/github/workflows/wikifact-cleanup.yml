# Written by `wikifact pages workflows`.
name: Wiki branches

on:
  push:
    branches-ignore: ["agent-edit/**"]
  # A merge that a workflow's token made starts no workflow.
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: wikifact-cleanup

jobs:
  cleanup:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: read
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: .github/wikifact
          persist-credentials: false
      - name: Delete merged agent-edit branches
        run: python3 -I .github/wikifact/merging.py cleanup
        env:
          GITHUB_TOKEN: ${{ github.token }}
