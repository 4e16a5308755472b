# Written by `rag-eval init --github`. It is yours to edit.
name: RAG gate

on:
  pull_request:
    paths: @@paths
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: rag-gate-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        config: @@configs
    defaults:
      run:
        working-directory: @@project
    env:
      CONFIG: ${{ matrix.config }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --against reads the base branch
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # Also install your own system's dependencies here, and start its service if it has one.
      - name: Install
        run: |
          @@install

      - name: Restore verdicts, scores and models
        id: cache
        uses: actions/cache/restore@v4
        with:
          path: @@cached
          key: rag-eval/${{ matrix.config }}/${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: rag-eval/${{ matrix.config }}/

      - name: Gate the pull request
        if: github.event_name == 'pull_request'
        @@secrets
        run: >-
          rag-eval gate "$CONFIG" --fast --against "origin/$GITHUB_BASE_REF"
          --markdown "$RUNNER_TEMP/gate/comment.md" --junit "$RUNNER_TEMP/gate/junit.xml"

      # To ship on a pass, add a step after this one:
      #   rag-eval deploy "$CONFIG" --verdict "$RUNNER_TEMP/gate/verdict.json"
      - name: Gate the release
        if: github.event_name != 'pull_request'
        @@secrets
        run: >-
          rag-eval gate "$CONFIG"
          --out "$RUNNER_TEMP/gate/verdict.json" --junit "$RUNNER_TEMP/gate/junit.xml"

      - name: Write the report
        if: ${{ !cancelled() }}
        continue-on-error: true
        run: rag-eval report --out "$RUNNER_TEMP/gate/report.html"

      # A fork's token cannot write comments; its verdict is in the job's summary.
      - name: Comment, or update the comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          export MARK="<!-- rag-eval/verdict $CONFIG -->"
          body="$RUNNER_TEMP/gate/comment.md"
          if [ ! -s "$body" ]; then
            mkdir -p "$RUNNER_TEMP/gate"
            printf '%s\n\n### The gate of %s did not finish\n\nSee the log.\n' "$MARK" "$CONFIG" > "$body"
          fi
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.type == "Bot" and (.body | startswith(env.MARK))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$body"
          else
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$body"
          fi

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-${{ matrix.config }}
          path: ${{ runner.temp }}/gate
          if-no-files-found: ignore
          overwrite: true

      # Also after a stop, so that the next run pays only for what changed, and shows this one.
      - name: Save verdicts, scores and models
        if: ${{ !cancelled() && steps.cache.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: @@cached
          key: ${{ steps.cache.outputs.cache-primary-key }}
