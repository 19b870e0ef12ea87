name: lbdrift lint
description: Finds misspelt, misplaced and lost load balancer annotations in Kubernetes manifests.
inputs:
  paths:
    description: Files or folders to lint, one on each line.
    default: .
  exclude:
    description: Patterns of files or folders to leave out, one on each line.
    default: ""
  values:
    description: The Helm values files that rendered the manifests, one on each line.
    default: ""
  baseline:
    description: An earlier report of `lbdrift lint -o json`, whose findings are accepted.
    default: ""
  fail-on:
    description: The least severity that fails the step, warning or critical.
    default: warning
  args:
    description: More arguments, one on each line, such as --cloud=aws.
    default: ""
  binary:
    description: An lbdrift that is on the runner already. Without it, the action downloads its own release.
    default: ""
runs:
  using: composite
  steps:
    # Inputs go through variables, so that the shell never reads one as code.
    - run: '"$GITHUB_ACTION_PATH/lint"'
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository || github.repository }}
        GH_TOKEN: ${{ github.token }}
