name: Mutation testing in shards
on: workflow_dispatch
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      - run: npx hotmut --shard ${{ matrix.shard }}/4 --reporters json
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: reports/mutation/mutation.json
  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - run: npx hotmut merge "$RUNNER_TEMP"/shards/*/mutation.json --reporters clear-text,html,github
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: mutation-report
          path: reports/mutation
