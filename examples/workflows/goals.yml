name: Goals

on: workflow_dispatch

jobs:
  # This job runs the worker's code, so its token can only read.
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    strategy: &goals
      fail-fast: false
      matrix:
        goal: [goals/lint.md, goals/csv.md]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install bubblewrap, and let it make namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: OWNER/pi-goal-guard@COMMIT
        with:
          mode: goal
          goal: ${{ matrix.goal }}
          setup: npm ci
          worker-model: provider/worker-model
          judge-model: provider/judge-model
          keys: ANTHROPIC_API_KEY=${{ secrets.ANTHROPIC_API_KEY }}

  # This job can write, so it checks nothing out and runs none of the project's code.
  publish:
    needs: work
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    strategy: *goals
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: OWNER/pi-goal-guard@COMMIT
        with:
          mode: publish
          goal: ${{ matrix.goal }}
