#!/bin/sh
# Usage: test-tarballs.sh <directory of tarballs> <platform>
# Installs a packed release outside the checkout, and checks its verdicts on example/.
set -eu
tarballs=$(cd "$1" && pwd)
project=$(mktemp -d)
trap 'cd / && rm -rf "$project"' EXIT
cp -R "$(dirname "$0")/../example/." "$project"
cd "$project"

npm install --omit=optional --no-audit --no-fund "$tarballs"/hotmut-[0-9]*.tgz "$tarballs/hotmut-$2"-[0-9]*.tgz
npx --no-install hotmut --reporters clear-text,json
node -e '
  const { files } = require("./reports/mutation/mutation.json");
  const getStatus = (code) => files["src/shipping.js"].mutants.find((mutant) => mutant.replacement === code).status;
  assert.deepStrictEqual(["total(items) > FREE_FROM", "total(items) < FREE_FROM"].map(getStatus), ["Survived", "Killed"]);
'
