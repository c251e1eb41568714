# Written by `wikifact pages workflows`. Make the status `check` a required status check.
name: Wiki pages

# With this event the workflow comes from the default branch, so a pull request cannot change how it
# is checked. Its files are only ever read as data, and only by a job that cannot write.
on:
  workflow_run:
    workflows: [Wiki pull request]
    types: [completed]

permissions: {}

concurrency:
  group: wikifact-pages-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
  cancel-in-progress: true

env:
  FOLDER: "@FOLDER@"
  # Whose pull requests merge by themselves. Empty: the repository's owner.
  OWNERS: "@OWNERS@"
  # What pip installs WikiFact from: version 0.4.0 or later.
  SOURCE: "@SOURCE@"

jobs:
  hold:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
      pull-requests: write
      statuses: write
    outputs:
      pull: ${{ steps.held.outputs.pull }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: .github/wikifact
          persist-credentials: false
      - name: Turn auto-merge off until this state is checked
        id: held
        run: python3 -I .github/wikifact/merging.py hold
        env:
          GITHUB_TOKEN: ${{ github.token }}

  check:
    needs: hold
    if: needs.hold.outputs.pull
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: read
    env:
      NUMBER: ${{ fromJSON(needs.hold.outputs.pull).number }}
      HEAD_SHA: ${{ fromJSON(needs.hold.outputs.pull).head.sha }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ fromJSON(needs.hold.outputs.pull).base.ref }}
          fetch-depth: 0
      - name: Lay out the files as they would be after the merge
        id: merged
        run: |
          git fetch --quiet origin "refs/pull/$NUMBER/head"
          git worktree add --quiet --detach "$RUNNER_TEMP/merged" HEAD
          cd "$RUNNER_TEMP/merged"
          git -c user.name=check -c user.email=check@example.com merge --quiet --squash "$HEAD_SHA"
          git diff --cached --quiet HEAD -- "$FOLDER" || echo "changed=true" >> "$GITHUB_OUTPUT"
      - name: Read the title and the description
        if: steps.merged.outputs.changed
        run: gh api "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls/$NUMBER" > "$RUNNER_TEMP/pull.json"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
      - uses: actions/setup-python@v6
        if: steps.merged.outputs.changed
        with:
          python-version: "3.12"
      - name: Install WikiFact, with only what the check needs
        if: steps.merged.outputs.changed
        run: |
          python -I -m pip install --quiet --no-deps -- "$SOURCE"
          python -I -m wikifact.github.needs > "$RUNNER_TEMP/needs.txt"
          python -I -m pip install --quiet --no-warn-conflicts --requirement "$RUNNER_TEMP/needs.txt"
      - name: Check the pages
        if: steps.merged.outputs.changed
        working-directory: ${{ runner.temp }}/merged
        run: |
          mkdir -p -- "$FOLDER"
          jq --raw-output '.title, .body // ""' "$RUNNER_TEMP/pull.json" |
            wikifact pages check --base "$GITHUB_WORKSPACE/$FOLDER" --description - -- "$FOLDER"

  merge:
    needs: [hold, check]
    if: ${{ !cancelled() && needs.hold.outputs.pull }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: .github/wikifact
          persist-credentials: false
      - name: Report the check, and merge the pull request if it qualifies
        run: python3 -I .github/wikifact/merging.py merge
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL: ${{ needs.hold.outputs.pull }}
          RESULT: ${{ needs.check.result }}
