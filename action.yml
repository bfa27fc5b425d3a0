name: pi-goal-guard
description: Gate a pull request, or take one goal to a pull request. docs/reference/ci.md is the manual.

inputs:
  mode:
    description: "`gate` verifies a pull request. `goal` works on a goal, and `publish`, in a second job, opens its pull request"
    default: gate
  goal:
    description: The goal file. A gate can do without one
  check:
    description: For a gate with no goal file, the command that must exit 0. By default, the project's tests
  setup:
    description: The command that installs the project's dependencies. It runs inside the fence
  judge-model:
    description: The judge, as provider/id. Without it, a gate runs only what code decides
  worker-model:
    description: The worker, as provider/id
  keys:
    description: Your providers' keys, with one NAME=value on each line. Only pi gets them
  token:
    description: Reads a pull request's reviews, or under `publish` pushes the branch and opens the pull request
    default: ${{ github.token }}
  pi-version:
    description: The version of pi to install
    default: 1.11.0

# Inputs reach a step only as variables, so no shell reads them. No step has both the token and the project's code.
runs:
  using: composite
  steps:
    # Not in the project's folder, whose .npmrc is the branch's.
    - name: Install
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_PI_VERSION: ${{ inputs.pi-version }}
      run: |
        if ! node -e 'process.exit(+(process.versions.node.localeCompare("22.19", "en", { numeric: true }) < 0))'; then
          echo "::error::pi-goal-guard needs Node 22.19 or later. Put actions/setup-node before it."
          exit 1
        fi
        npm ci --omit=dev --ignore-scripts --no-audit --no-fund
        if [ "$INPUT_MODE" != publish ]; then
          npm install --prefix "$RUNNER_TEMP/goal-guard/pi" --ignore-scripts --no-audit --no-fund "@earendil-works/pi-coding-agent@$INPUT_PI_VERSION"
        fi

    - name: Prepare
      id: prepare
      shell: bash
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/action/main.ts" prepare

    - name: Set the project up
      if: inputs.mode != 'publish'
      shell: bash
      env:
        INPUT_SETUP: ${{ inputs.setup }}
      run: node "$GITHUB_ACTION_PATH/action/main.ts" setup

    - name: Verify
      if: inputs.mode != 'publish'
      shell: bash
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_JUDGE_MODEL: ${{ inputs.judge-model }}
        INPUT_WORKER_MODEL: ${{ inputs.worker-model }}
        INPUT_KEYS: ${{ inputs.keys }}
      run: node "$GITHUB_ACTION_PATH/action/main.ts" "$INPUT_MODE"

    - if: always() && inputs.mode == 'goal'
      uses: actions/upload-artifact@v4
      with:
        name: goal-${{ steps.prepare.outputs.name }}
        path: ${{ runner.temp }}/goal-guard/result
        overwrite: true

    - if: inputs.mode == 'publish'
      uses: actions/download-artifact@v4
      with:
        name: goal-${{ steps.prepare.outputs.name }}
        path: ${{ runner.temp }}/goal-guard/result

    - name: Open the pull request
      if: inputs.mode == 'publish'
      shell: bash
      env:
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/action/main.ts" publish
