name: Shipworthy
description: Run the Shipworthy contracts that a change affects, and fail unless all may ship.

inputs:
  contract:
    description: One contract's path. By default, every contract in the repository.
    default: ""
  stage:
    description: The stage to run. A contract that lacks it runs every gate.
    default: ""
  base:
    description: The ref to compare with. By default, the base of the pull request or merge queue.
    default: ""
  shadow:
    description: With `true`, record the true verdict but let the step pass.
    default: "false"
  comment:
    description: With `true`, keep one comment for each contract and stage on the pull request.
    default: "false"
  extras:
    description: Shipworthy's extras to install, such as `anthropic,s3`.
    default: ""
  token:
    description: Reads approving reviews and earlier attempts, and writes the comment.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 pass or warn, 1 block, 2 bad input, 3 review, 4 evidence is missing.
    value: ${{ steps.gate.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install Shipworthy beside the application
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: python -m pip install --quiet "${GITHUB_ACTION_PATH}${EXTRAS:+[$EXTRAS]}"

    - name: Restore run history
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          **/.shipworthy/attempts
          **/.shipworthy/history
        key: shipworthy-${{ github.job }}-${{ strategy.job-index }}-${{ inputs.contract }}-${{ inputs.stage }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          shipworthy-${{ github.job }}-${{ strategy.job-index }}-${{ inputs.contract }}-${{ inputs.stage }}-${{ github.run_id }}-
          shipworthy-${{ github.job }}-${{ strategy.job-index }}-${{ inputs.contract }}-

    - name: Run the gates
      id: gate
      shell: bash
      env:
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_STAGE: ${{ inputs.stage }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SHADOW: ${{ inputs.shadow }}
        SHIPWORTHY_COMMENT: ${{ inputs.comment }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        arguments=(contracts --run)
        if [ -n "$INPUT_CONTRACT" ]; then arguments+=("--contract=$INPUT_CONTRACT"); fi
        if [ -n "$INPUT_STAGE" ]; then arguments+=("--stage=$INPUT_STAGE"); fi
        if [ -n "$INPUT_BASE" ]; then arguments+=("--base=$INPUT_BASE"); fi
        if [ "$INPUT_SHADOW" = true ]; then arguments+=(--shadow); fi
        code=0
        python -P -m shipworthy "${arguments[@]}" || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        exit "$code"

    - name: Save run history
      if: always()
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          **/.shipworthy/attempts
          **/.shipworthy/history
        key: shipworthy-${{ github.job }}-${{ strategy.job-index }}-${{ inputs.contract }}-${{ inputs.stage }}-${{ github.run_id }}-${{ github.run_attempt }}
