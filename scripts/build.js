// Builds dist/: the addon, the options' schema, the compiled TypeScript and the bundles.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { buildAddon } = require('./addon.js');

const ROOT = path.join(__dirname, '..');
const DIST = path.join(ROOT, 'dist');
// npm parses the standard output of `npm pack`, so all output goes to standard error.
const runScript = (script) => execFileSync(process.execPath, [script], { cwd: ROOT, stdio: ['ignore', 2, 2] });

const addon = buildAddon();
fs.rmSync(DIST, { recursive: true, force: true });
fs.mkdirSync(DIST);
fs.copyFileSync(addon, path.join(DIST, `hotmut.${process.platform}-${process.arch}.node`));
runScript('scripts/options.js');
runScript('node_modules/typescript/bin/tsc');
runScript('scripts/bundle-browser.js');
runScript('scripts/bundle.js');
