# A workflow for a repository that keeps its config in guardrails/. Copy it to .github/workflows.
#
# Set the variable HANDRAIL_REPOSITORY to the OWNER/NAME of a clone of Handrail, and HANDRAIL_REF to
# the commit or tag to build. The scan also needs the secret OPENAI_API_KEY.
name: Guardrails

on:
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  guardrails:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.HANDRAIL_REPOSITORY }}
          ref: ${{ vars.HANDRAIL_REF }}
          path: .handrail
      - uses: actions/setup-go@v6
        with:
          go-version-file: .handrail/go.mod
          cache-dependency-path: .handrail/go.sum
      - name: Install Handrail
        run: go -C .handrail install ./cmd/handrail
      - name: Keep local models between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('guardrails/**/*.yml') }}
          restore-keys: models-

      # Neither calls a model, so they need no key and suit pull requests from forks.
      - name: Lint the config
        run: handrail lint guardrails
      - name: Play its test cases
        run: handrail test guardrails --format markdown --out reports/test >>"$GITHUB_STEP_SUMMARY"

      - name: Scan the model behind the config
        if: github.event_name != 'pull_request'
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: handrail scan -t openai -n gpt-4o-mini --guard guardrails --quick --fail-on high --out reports/scan

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: handrail-reports
          path: reports
