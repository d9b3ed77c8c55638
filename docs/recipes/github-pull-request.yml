# Restores the base commit's store, runs hotmut, reports the results and saves the store.
name: Mutation testing
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
  pull-requests: write
  security-events: write
jobs:
  hotmut:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha || github.sha }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      # A fallback key would match the branch's caches before main's, so the fallback is a separate step.
      - uses: actions/cache/restore@v6
        with:
          path: .hotmut
          key: hotmut-${{ env.BASE }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            hotmut-${{ env.BASE }}-
      - if: ${{ !hashFiles('.hotmut/state.db') }}
        uses: actions/cache/restore@v6
        with:
          path: .hotmut
          key: hotmut-${{ env.BASE }}-
          restore-keys: hotmut-
      - run: npx hotmut --incremental --max-runtime 20m --reporters clear-text,github,markdown,sarif
      - if: always()
        uses: actions/cache/save@v6
        with:
          path: .hotmut
          key: hotmut-${{ env.BASE }}-${{ github.run_id }}-${{ github.run_attempt }}
      # A fork's token cannot write. Its pull request still gets the annotations and the job summary.
      - if: ${{ !cancelled() && hashFiles('reports/mutation/mutation.md') && github.event.pull_request.head.repo.full_name == github.repository }}
        name: Post or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.number }}
        run: |
          filter='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- hotmut -->"))) | .id'
          id=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$filter" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@reports/mutation/mutation.md
          else
            gh api --silent "$ISSUES/$NUMBER/comments" --field body=@reports/mutation/mutation.md
          fi
      # This needs code scanning. Remove it if the annotations are enough.
      - if: ${{ !cancelled() && hashFiles('reports/mutation/mutation.sarif') }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: reports/mutation/mutation.sarif
          category: hotmut
