# Written by `wikifact pages workflows`. Make the job `check` a required status check.
name: Wiki pages

# With this event the workflow comes from the repository, so a pull request cannot change how it is
# checked. Its files are only ever read as data, and only by a job that cannot write.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft]

permissions: {}

concurrency:
  group: wikifact-pages-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  FOLDER: "@FOLDER@"
  # Whose pull requests merge by themselves. Empty: the repository's owner.
  OWNERS: "@OWNERS@"
  # What pip installs WikiFact from.
  SOURCE: "@SOURCE@"

jobs:
  hold:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: .github/wikifact
          persist-credentials: false
      - name: Turn auto-merge off until this state is checked
        run: python3 -I .github/wikifact/merging.py hold
        env:
          GITHUB_TOKEN: ${{ github.token }}

  check:
    needs: hold
    # GitHub counts a required check that is skipped as passed.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - name: Fail while auto-merge may still be on
        if: needs.hold.result != 'success'
        run: exit 1
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          fetch-depth: 0
      - name: Lay out the files as they would be after the merge
        id: merged
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: |
          git fetch --quiet origin "refs/pull/$NUMBER/head"
          git worktree add --quiet --detach "$RUNNER_TEMP/merged" HEAD
          cd "$RUNNER_TEMP/merged"
          git -c user.name=check -c user.email=check@example.com merge --quiet --squash "$HEAD_SHA"
          git diff --cached --quiet HEAD -- "$FOLDER" || echo "changed=true" >> "$GITHUB_OUTPUT"
      - uses: actions/setup-python@v6
        if: steps.merged.outputs.changed
        with:
          python-version: "3.12"
      - name: Install WikiFact
        if: steps.merged.outputs.changed
        run: python -I -m pip install --quiet -- "$SOURCE"
      - name: Check the pages
        if: steps.merged.outputs.changed
        working-directory: ${{ runner.temp }}/merged
        run: |
          mkdir -p -- "$FOLDER"
          jq --raw-output '.pull_request | .title, .body // ""' "$GITHUB_EVENT_PATH" |
            wikifact pages check --base "$GITHUB_WORKSPACE/$FOLDER" --description - -- "$FOLDER"

  merge:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: .github/wikifact
          persist-credentials: false
      - name: Turn auto-merge on if the pull request qualifies
        run: python3 -I .github/wikifact/merging.py merge
        env:
          GITHUB_TOKEN: ${{ github.token }}
