# Builds, tests and packs every platform. For a tag such as v1.2.3 it then publishes to npm, with provenance.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.100.1

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      platforms: ${{ steps.list.outputs.platforms }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci --ignore-scripts
      - name: Check that the tag matches the package version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - id: list
        run: echo "platforms=$(node -p 'JSON.stringify(require("./scripts/platforms.js").PLATFORMS)')" >> "$GITHUB_OUTPUT"

  build:
    needs: plan
    name: build ${{ matrix.id }}
    strategy:
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.platforms) }}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Install the linker for Linux
        if: matrix.libc
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - name: Test the platform-specific code
        run: cargo test --locked --lib platform
      - run: npm ci --ignore-scripts
      - name: Build the addon
        run: >-
          npx napi build --release --platform --no-js --package hotmut-bindings --output-dir target/addons
          ${{ matrix.buildFlags }} -- --locked
      - uses: actions/upload-artifact@v7
        with:
          name: addon-${{ matrix.id }}
          path: target/addons/${{ matrix.addonFile }}
          if-no-files-found: error

  test-and-pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: npm test
      - run: npm run lint
      - uses: actions/download-artifact@v8
        with:
          pattern: addon-*
          merge-multiple: true
          path: target/addons
      - run: node scripts/pack.js target/addons target/tarballs
      - uses: actions/upload-artifact@v7
        with:
          name: tarballs
          path: target/tarballs
          if-no-files-found: error

  smoke-test:
    needs: [plan, test-and-pack]
    name: smoke test ${{ matrix.platform.id }}
    strategy:
      fail-fast: false
      matrix:
        platform: ${{ fromJSON(needs.plan.outputs.platforms) }}
    runs-on: ${{ matrix.platform.runner }}
    env:
      PLATFORM: ${{ matrix.platform.id }}
      IMAGE: node:26-alpine
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: actions/download-artifact@v8
        with:
          name: tarballs
          path: tarballs
      - if: matrix.platform.libc != 'musl'
        run: scripts/test-tarballs.sh tarballs "$PLATFORM"
      - if: matrix.platform.libc == 'musl'
        run: docker run --rm --volume "$PWD:/hotmut" --workdir /hotmut "$IMAGE" sh scripts/test-tarballs.sh tarballs "$PLATFORM"

  publish:
    needs: smoke-test
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: actions/download-artifact@v8
        with:
          name: tarballs
      - name: Publish the platform packages, then hotmut
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          version=${GITHUB_REF_NAME#v}
          if [[ $version == *-* ]]; then channel=next; else channel=latest; fi
          for tarball in hotmut-[a-z]*.tgz "hotmut-$version.tgz"; do
            # A retry skips the packages that are already published.
            if npm view "${tarball%"-$version.tgz"}@$version" version 2>/dev/null | grep -q .; then continue; fi
            npm publish "./$tarball" --provenance --access public --tag "$channel"
          done
