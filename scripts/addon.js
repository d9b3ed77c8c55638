// Compiles the addon for this machine. Releases use `napi build` instead. That always passes `--target`, so here it
// would compile the dependencies a second time instead of sharing them with `cargo test`.
const { spawnSync } = require('node:child_process');
const path = require('node:path');

/** Returns the path of the compiled library. */
function buildAddon() {
  const args = ['build', '--release', '--locked', '-p', 'hotmut-bindings', '--message-format=json-render-diagnostics'];
  const cwd = path.join(__dirname, '..');
  const options = { cwd, encoding: 'utf8', maxBuffer: Infinity, stdio: ['ignore', 'pipe', 'inherit'] };
  const { error, status, stdout } = spawnSync('cargo', args, options);
  if (error) console.error(`Building hotmut from source needs Rust (https://rustup.rs). ${error.message}`);
  if (status !== 0) process.exit(1);
  const lines = stdout.trim().split('\n');
  return lines.map((line) => JSON.parse(line)).find(({ target }) => target?.name === 'hotmut_bindings').filenames[0];
}

module.exports = { buildAddon };
