name: splitaudit
description: Finds risky train/test splits and data leaks, and annotates the pull request.
branding:
  icon: scissors
  color: blue

inputs:
  args:
    description: Paths and options for `splitaudit check`, separated by spaces or newlines.
    default: ""
  sarif-file:
    description: Also write the findings to this file, for code scanning.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  python-version:
    description: The Python that runs splitaudit. It need not be the one that your code uses.
    default: "3.13"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - name: Install splitaudit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/splitaudit"
        "$RUNNER_TEMP/splitaudit/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the splits
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs go through the environment, so that the shell never runs them.
      env:
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -a args <<< "${ARGS//$'\n'/ }"
        splitaudit="$RUNNER_TEMP/splitaudit/bin/splitaudit"
        if [ -n "$SARIF_FILE" ]; then
          "$splitaudit" check "${args[@]}" --format sarif --fail-on never > "$SARIF_FILE"
        fi
        "$splitaudit" check "${args[@]}" --format github
