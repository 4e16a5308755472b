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
      - uses: actions/checkout@v6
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

      - name: Restore the models
        id: models
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/huggingface/hub
          key: rag-eval-models/newest
          restore-keys: rag-eval-models/

      - name: Restore verdicts and scores
        id: cache
        uses: actions/cache/restore@v5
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

      # A gate that finds all it needs in the cache has no use for keys, so it is tried first.
      - name: Say which secrets are missing
        if: failure()
        @@secrets
          FORK: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          [ ! -e "$RUNNER_TEMP/gate/junit.xml" ] || exit 0 # the gate reached a verdict
          missing=""
          for name in @@names; do [ -n "${!name}" ] || missing="$missing $name"; done
          [ -n "$missing" ] || exit 0
          if [ "$GITHUB_ACTOR" = "dependabot[bot]" ]; then
            why="Dependabot has secrets of its own. Add these under Settings > Secrets and variables > Dependabot."
          elif [ "$FORK" = true ]; then
            why="GitHub gives a fork's pull request none. Review the change, then push it to a branch of this repository."
          else
            why="Add them under Settings > Secrets and variables > Actions."
          fi
          said="The gate of $CONFIG gave no verdict, and lacks these secrets:$missing. $why"
          echo "::error::$said"
          mkdir -p "$RUNNER_TEMP/gate"
          printf '<!-- rag-eval/verdict %s -->\n\n%s\n' "$CONFIG" "$said" |
            tee "$RUNNER_TEMP/gate/comment.md" >> "$GITHUB_STEP_SUMMARY"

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
        uses: actions/upload-artifact@v7
        with:
          name: gate-${{ matrix.config }}
          path: ${{ runner.temp }}/gate
          if-no-files-found: ignore
          overwrite: true

      # Also after a stop, so that the next run pays only for what changed, and shows this one.
      - name: Save verdicts and scores
        if: ${{ !cancelled() && steps.cache.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: @@cached
          key: ${{ steps.cache.outputs.cache-primary-key }}

      # The key follows the files, so the weights are saved again only when a model is new.
      - name: List the models
        id: listed
        if: ${{ !cancelled() && steps.models.outcome == 'success' }}
        run: |
          cd ~/.cache/huggingface/hub 2> /dev/null || exit 0
          files=$(find . -path '*/snapshots/*' | sort | sha256sum)
          echo "key=rag-eval-models/${files%% *}" >> "$GITHUB_OUTPUT"

      - name: Save the models
        if: ${{ !cancelled() && steps.listed.outputs.key && steps.listed.outputs.key != steps.models.outputs.cache-matched-key }}
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/huggingface/hub
          key: ${{ steps.listed.outputs.key }}
