name: slipway check
description: Says what in a Terraform or OpenTofu project will fail before the apply, as annotations.
inputs:
  directory:
    description: The folder to check.
    default: "."
  hosts:
    description: The hosts to check for, separated by commas. By default those of .slipway.hcl, or else the runner.
    default: ""
  recursive:
    description: Check every folder below that holds configuration.
    default: "false"
  strict:
    description: Fail on warnings too.
    default: "false"
runs:
  using: composite
  steps:
    - name: Build slipway
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --loglevel=error
    - name: Check
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        HOSTS: ${{ inputs.hosts }}
        RECURSIVE: ${{ inputs.recursive }}
        STRICT: ${{ inputs.strict }}
      run: |
        flags=(--format github "--host=$HOSTS")
        if [ "$RECURSIVE" = true ]; then flags+=(--recursive); fi
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        node "$GITHUB_ACTION_PATH/dist/slipway.js" check "${flags[@]}" -- "$DIRECTORY"
