// State that a heap snapshot cannot restore. A verification on restored state would report each expected kill as
// Survived. See support/behaviors.js for the format.

exports.weakMap = {
  title: 'verifies on new state if a weak map holds state',
  name: 'weak-map',
  source: `export function getLabel() { return 'unchecked'; }
    const visited = new WeakMap();
    export function visit(node) { visited.set(node, 1); }
    export function isVisited(node) { return visited.has(node); }`,
  tests: `const node = {};
    test('visits', () => { lib.getLabel(); lib.visit(node); assert.ok(lib.isVisited(node)); });`,
  expected: [['function visit', ';', 'Killed']],
};

exports.dependency = {
  title: 'verifies on new state if a small dependency holds state',
  name: 'dependency',
  source: `import store from 'small-store';
    export function save(name) { store.set(name); }
    export function isSaved(name) { return store.has(name); }`,
  files: {
    'node_modules/small-store/index.js':
      'const keys = new Set(); module.exports = { set: (key) => keys.add(key), has: (key) => keys.has(key) };',
  },
  tests: "test('saves', () => { lib.save('a'); assert.ok(lib.isSaved('a')); });",
  expected: [['function save', ';', 'Killed']],
};

exports.boundArgument = {
  title: 'verifies on new state if a bound function holds state',
  name: 'bound',
  source: 'export function normalize(row) { row.isNormalized = 1; }',
  tests: "test('normalizes', ((row) => { lib.normalize(row); assert.ok(row.isNormalized); }).bind(null, {}));",
  expected: [['normalize', '{}', 'Killed']],
};
