# Written by `wikifact pages workflows`.
name: Wiki pull request

# A pull request brings its own copy of this file, so it has no rights and decides nothing. Its end
# starts "Wiki pages".
on:
  pull_request:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft]

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: {}
    steps:
      - run: "true"
