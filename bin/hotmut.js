#!/usr/bin/env node
try {
  require('../dist/node-version.js');
  require('../dist/cli.js').main(process.argv.slice(2));
} catch (error) {
  if (!['HOTMUT_NO_BINARY', 'HOTMUT_UNSUPPORTED_NODE'].includes(error.code)) throw error;
  process.stderr.write(`Error: ${error.message}\n`);
  process.exitCode = 1;
}
