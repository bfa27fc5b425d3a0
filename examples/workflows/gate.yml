name: Gate

# Never pull_request_target: it would give your secrets to a job that runs a stranger's code.
on:
  pull_request:
    types: [opened, reopened, synchronize, edited]

permissions:
  contents: read
  pull-requests: read

concurrency:
  group: gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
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
          setup: npm ci
          check: npm test
          judge-model: provider/judge-model
          keys: ANTHROPIC_API_KEY=${{ secrets.ANTHROPIC_API_KEY }}
