// Fails on an import that goes to a higher layer or closes a cycle, and on a directory with too many source files.
// oxlint's `import/no-cycle` is not a substitute: it does not follow `require()` or `import()`.
const fs = require('node:fs');
const { posix: path } = require('node:path');
const { findRustImports } = require('./rust-imports.js');

const MAX_FILES_PER_DIRECTORY = 15;
/** Directories that are lists of similar files. */
const UNLIMITED_DIRECTORIES = ['src/mutators'];

/** A top-level module may import from lower levels, and from its own level without a cycle. */
const RUST_LEVELS = [
  ['error', 'digest', 'cancellation', 'glob', 'paths', 'parallel', 'platform', 'terminal'],
  ['model', 'syntax'],
  ['config', 'project', 'mutators'],
  ['instrument', 'fingerprint', 'redaction', 'runner', 'sandbox', 'store', 'process'],
  ['engine', 'incremental', 'checker', 'filter', 'report'],
  ['pipeline'],
  ['commands'],
  ['cli'],
];
const INDEPENDENT_RUST_MODULES = ['engine', 'incremental', 'report'];

/** What each layer of js/ may import besides itself and `generated`. `shared` is the rest of the files in js/ itself. */
const TYPESCRIPT_LAYERS = {
  entry: ['servers', 'host', 'plugins', 'shared'],
  servers: ['host', 'plugins', 'shared'],
  host: ['plugins', 'shared'],
  checker: ['plugins', 'shared'],
  plugins: ['shared'],
  shared: [],
  generated: [],
  worker: ['worker/adapters', 'worker/node', 'worker/browser', 'worker/core', 'shared'],
  'worker/adapters': ['worker/node', 'worker/browser', 'worker/reference', 'worker/core', 'plugins', 'shared'],
  'worker/reference': ['worker/core'],
  'worker/node': ['worker/core', 'shared'],
  'worker/browser': ['worker/core'],
  'worker/core': [],
};

/** `edges` are `{ from, to, file }`, where `file` contains the import. Returns a message for each cycle. */
function findCycles(edges) {
  const edgesByNode = Map.groupBy(edges, ({ from }) => from);
  const [messages, finishedNodes] = [[], new Set()];
  function visitNode(node, stack) {
    if (finishedNodes.has(node)) return;
    const cycleStart = stack.findIndex(({ from }) => from === node);
    if (cycleStart >= 0) {
      const steps = stack.slice(cycleStart).map(({ from, file }) => (from === file ? from : `${from} (${file})`));
      return messages.push(`Import cycle: ${[...steps, node].join(' -> ')}`);
    }
    const edgesByTarget = new Map(edgesByNode.get(node)?.map((edge) => [edge.to, edge]));
    for (const [target, edge] of edgesByTarget) visitNode(target, [...stack, edge]);
    finishedNodes.add(node);
  }
  for (const node of edgesByNode.keys()) visitNode(node, []);
  return messages;
}

function checkRust(sources) {
  const getLevel = (module) => RUST_LEVELS.findIndex((modules) => modules.includes(module));
  const isDirectory = (module) => sources.keys().some((file) => file.startsWith(`${module}/`));
  const messages = [...sources.keys()]
    .map((file) => file.split(/[/.]/)[0])
    .filter((module) => !['lib', 'tests'].includes(module) && getLevel(module) < 0)
    .map((module) => `The module ${module} has no level in RUST_LEVELS.`);
  const edges = [];
  for (const { file, from, to } of findRustImports(sources)) {
    // The import is an edge between the two siblings at which the module paths diverge.
    const depth = from.findIndex((name, index) => name !== to[index]);
    if (depth < 0 || depth >= to.length) continue;
    const [importer, imported] = [from, to].map((module) => module.slice(0, depth + 1).join('/'));
    const [importerLevel, importedLevel] = [importer, imported].map(getLevel);
    if (importerLevel >= 0 && importedLevel > importerLevel) {
      messages.push(`src/${file}: ${importer} (level ${importerLevel}) imports ${imported} (level ${importedLevel}).`);
    } else if ([importer, imported].every((module) => INDEPENDENT_RUST_MODULES.includes(module))) {
      messages.push(`src/${file}: ${importer} and ${imported} must not import each other.`);
    } else if (depth === 0 || [importer, imported].every(isDirectory)) {
      edges.push({ from: importer, to: imported, file: `src/${file}` });
    }
  }
  return [...messages, ...findCycles(edges)];
}

function getTypeScriptLayer(file) {
  const directories = file.split('/').slice(0, -1);
  if (directories.length === 0) return ['cli.ts', 'index.ts'].includes(file) ? 'entry' : 'shared';
  return directories.slice(0, directories[0] === 'worker' ? 2 : 1).join('/');
}

function checkTypeScript(sources) {
  const [messages, edges] = [[], []];
  for (const [file, text] of sources) {
    const layer = getTypeScriptLayer(file);
    if (!TYPESCRIPT_LAYERS[layer]) messages.push(`The directory js/${layer} has no entry in TYPESCRIPT_LAYERS.`);
    const allowedLayers = [layer, 'generated', ...(TYPESCRIPT_LAYERS[layer] ?? [])];
    const code = text.replace(/^\s*(\/\/|\/?\*).*/gm, '');
    for (const [, specifier] of code.matchAll(/\b(?:from|import|require)[\s(]*'(\.[^']*)'/g)) {
      const target = path.join(path.dirname(file), specifier).replace(/js$/, 'ts');
      if (!sources.has(target)) continue;
      const targetLayer = getTypeScriptLayer(target);
      if (allowedLayers.includes(targetLayer))
        edges.push({ from: `js/${file}`, to: `js/${target}`, file: `js/${file}` });
      else messages.push(`js/${file}: the layer ${layer} must not import js/${target} (layer ${targetLayer}).`);
    }
  }
  return [...messages, ...findCycles(edges)];
}

function checkDirectorySizes(files) {
  return [...Map.groupBy(files, (file) => path.dirname(file))]
    .filter(([directory, { length }]) => length > MAX_FILES_PER_DIRECTORY && !UNLIMITED_DIRECTORIES.includes(directory))
    .map(([directory, { length }]) => `${directory} has ${length} source files (maximum: ${MAX_FILES_PER_DIRECTORY}).`);
}

/** `sources` maps paths relative to the repository to texts. Returns a message for each violation. */
function checkLayers(sources) {
  const selectSources = (prefix) =>
    new Map(
      [...sources].flatMap(([file, text]) => (file.startsWith(prefix) ? [[file.slice(prefix.length), text]] : [])),
    );
  const importMessages = new Set([...checkRust(selectSources('src/')), ...checkTypeScript(selectSources('js/'))]);
  return [...importMessages, ...checkDirectorySizes(sources.keys())];
}

if (require.main === module) {
  process.chdir(`${__dirname}/..`);
  const files = fs.globSync(['src/**/*.rs', 'js/**/*.{ts,mts}']).toSorted();
  const messages = checkLayers(
    new Map(files.map((file) => [file.replaceAll('\\', '/'), fs.readFileSync(file, 'utf8')])),
  );
  for (const message of messages) console.error(message);
  process.exitCode = messages.length > 0 ? 1 : 0;
}

module.exports = { checkLayers };
