// Loads the worker's modules outside a run.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const vm = require('node:vm');

// The modules read a run's settings when they load. Under hotmut, those of the real run are used.
if (process.env.HOTMUT_RUN_DIR === undefined) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'hm-units-'));
  Object.assign(process.env, { HOTMUT_RUN_DIR: directory, HOTMUT_SANDBOX: 'units' });
  fs.writeFileSync(
    path.join(directory, 'units.json'),
    JSON.stringify({ workspaceRoot: directory, tempCachePrefixes: [] }),
  );
  process.on('exit', () => fs.rmSync(directory, { recursive: true }));
}

const requireWorker = (name) => require(`../../dist/worker/${name}.js`);
requireWorker('node/platform');

/** Evaluates `expression` as the content of the project module `file`. */
const evaluateInProject = (file, expression) =>
  vm.runInThisContext(requireWorker('node/modules/scopes').exposeScopes(file, `(${expression})`, false));

/** Creates a scope whose variables are `values`. */
function createScope(file, ...values) {
  return { file, values, read: () => [...values], write: (restored) => values.splice(0, Infinity, ...restored) };
}

const takeSnapshot = (roots, scopes = [], isExcluded = () => false) =>
  new (requireWorker('core/state/heap-snapshot').HeapSnapshot)(scopes, roots, isExcluded);

module.exports = { createScope, evaluateInProject, requireWorker, takeSnapshot };
