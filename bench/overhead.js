// Usage: node bench/overhead.js
// Measures the slowdown of instrumented code with no active mutant. The workload is a diff of two long texts.
const fs = require('node:fs');
const path = require('node:path');
const { instrument } = require('..');
const { MutantRuntime } = require('../dist/worker/core/runtime/mutant-runtime.js');

const REPETITIONS = 15;
const createText = (seed) => Array.from({ length: 700 }, (_, line) => `line ${(line * seed) % 211} of many`).join('\n');

function measureMinimumMs(code) {
  const diff = {};
  new Function('exports', 'module', code)(diff, { exports: diff });
  const durations = Array.from({ length: REPETITIONS }, () => {
    const startMs = performance.now();
    diff.diffWords(createText(7), createText(11));
    return performance.now() - startMs;
  });
  return Math.min(...durations);
}

async function main() {
  globalThis.__hotmut__ = new MutantRuntime();
  const content = fs.readFileSync(path.join(__dirname, '../node_modules/diff/dist/diff.js'), 'utf8');
  const { files } = await instrument([{ name: 'diff.js', content }]);
  const [plainMs, instrumentedMs] = [content, files[0].content].map(measureMinimumMs);
  const ratio = (instrumentedMs / plainMs).toFixed(2);
  console.log(`Plain ${plainMs.toFixed(0)} ms, instrumented ${instrumentedMs.toFixed(0)} ms: ${ratio}x`);
}

main();
