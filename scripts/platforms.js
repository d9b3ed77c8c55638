// The release workflow's build matrix, derived from `napi.targets` in package.json.
const { parseTriple } = require('@napi-rs/cli');
const { napi } = require('../package.json');

/** The oldest version that Node 26 supports. */
const GLIBC_VERSION = '2.28';
const GITHUB_RUNNERS = {
  'linux-x64': 'ubuntu-24.04',
  'linux-arm64': 'ubuntu-24.04-arm',
  'darwin-x64': 'macos-15-intel',
  'darwin-arm64': 'macos-15',
  'win32-x64': 'windows-2025',
};

const PLATFORMS = napi.targets.map((target) => {
  const { platformArchABI: id, platform: os, arch: cpu, abi } = parseTriple(target);
  const runner = GITHUB_RUNNERS[`${os}-${cpu}`];
  if (!runner) throw new Error(`Add a runner for the target ${target} to GITHUB_RUNNERS in scripts/platforms.js.`);
  const libc = { gnu: 'glibc', musl: 'musl' }[abi];
  // `--cross-compile` links with Zig, which provides musl, and older versions of glibc than the runner has.
  const buildFlags = `--target ${target}${libc === 'glibc' ? `.${GLIBC_VERSION}` : ''}${libc ? ' --cross-compile' : ''}`;
  return { target, id, os, cpu, libc, runner, buildFlags, addonFile: `${napi.binaryName}.${id}.node` };
});

module.exports = { PLATFORMS };
