// Finds the imports between the modules of a Rust crate. A module path is an array of names, without `crate`.

/** Comments, raw strings, strings and character literals. */
const NON_CODE = /\/\/.*|\/\*[^]*?\*\/|\b[bc]?r(#*)"[^]*?"\1|"(?:\\[^]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'/gu;
const TEST_ATTRIBUTE = /#\[cfg\((?:test|all\(test\b[^\]]*)\)\]/g;
const ITEM_KEYWORDS = ['const', 'enum', 'fn', 'impl', 'static', 'struct', 'trait', 'type'];

const toModulePath = (file) => file.split(/\/|\.rs$/).filter((name) => !['', 'lib', 'mod'].includes(name));

/** Returns the number of tokens in the item, statement, field or variant at the front of `tokens`. */
function countItemTokens(tokens) {
  let [depth, isItem] = [0, false];
  for (const [index, token] of tokens.entries()) {
    isItem ||= ITEM_KEYWORDS.includes(token);
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token)) depth--;
    if (depth < 0) return index;
    // In an item, a comma outside brackets separates generic arguments.
    if (depth === 0 && (token === ';' || token === '}' || (token === ',' && !isItem))) return index + 1;
  }
  return tokens.length;
}

/** Removes a path or a `use` tree from the front of `tokens`, and returns its leaves as `{ segments, name }`. */
function parsePathTree(tokens, prefix = []) {
  if (tokens[0] !== '{') {
    const segment = tokens.shift();
    const segments = segment === 'self' && prefix.length > 0 ? prefix : [...prefix, segment];
    if (tokens[0] !== '::') return [{ segments, name: tokens[0] === 'as' ? tokens.splice(0, 2)[1] : segments.at(-1) }];
    tokens.shift();
    return parsePathTree(tokens, segments);
  }
  const leaves = [];
  while (tokens.shift() !== '}' && tokens.length > 0) {
    if (tokens[0] !== '}') leaves.push(...parsePathTree(tokens, prefix));
  }
  return leaves;
}

function toAbsolutePath(module, [first, ...rest]) {
  if (first === 'crate') return rest;
  if (first === 'super') return toAbsolutePath(module.slice(0, -1), rest);
  if (first === 'self') return toAbsolutePath(module, rest);
  return first === undefined ? module : [...module, first, ...rest];
}

/** Returns the paths that `text` refers to outside test code, and the test modules that it declares. */
function parseFile(fileModule, text) {
  const code = text.replace(NON_CODE, ' ').replace(TEST_ATTRIBUTE, ' CFG_TEST ');
  const tokens = code.match(/\w+|::|\S/g) ?? [];
  const [references, testModules] = [[], []];
  /** The module of each open brace. */
  const scopes = [fileModule];
  for (let previous; tokens.length > 0; previous = tokens.shift()) {
    const module = scopes.at(-1);
    if (previous === 'CFG_TEST') {
      const name = /\bmod (\w+) ;$/.exec(tokens.splice(0, countItemTokens(tokens)).join(' '))?.[1];
      if (name) testModules.push([...module, name]);
    }
    const isUse = previous === 'use';
    if (isUse || (['crate', 'super'].includes(tokens[0]) && tokens[1] === '::')) {
      for (const { segments, name } of parsePathTree(tokens))
        references.push({ path: toAbsolutePath(module, segments), alias: isUse && [...module, name].join('/') });
    }
    if (tokens[0] === 'mod' && tokens[2] === '{') scopes.push([...module, tokens.splice(0, 2)[1]]);
    else if (tokens[0] === '{') scopes.push(module);
    else if (tokens[0] === '}') scopes.pop();
  }
  return { references, testModules };
}

/** `sources` maps paths relative to `src/` to texts. Returns `{ file, from, to }` for each import outside test code. */
function findRustImports(sources) {
  const files = [...sources].map(([file, text]) => ({ file, ...parseFile(toModulePath(file), text) }));
  const testPrefixes = files.flatMap(({ testModules }) => testModules.map((module) => `${module.join('/')}/`));
  const isTestFile = (file) =>
    /(^|\/)tests\.rs$/.test(file) ||
    testPrefixes.some((prefix) => `${toModulePath(file).join('/')}/`.startsWith(prefix));
  const productFiles = files.filter(({ file }) => !isTestFile(file));
  const modules = new Set(files.map(({ file }) => toModulePath(file).join('/')));
  const aliases = new Map(productFiles.flatMap(({ references }) => references.map(({ alias, path }) => [alias, path])));

  /** Returns the module that `path` names, followed by the modules from which it re-exports the item. */
  function resolveModules(path, visitedAliases = []) {
    const length = path.findLastIndex((_, index) => modules.has(path.slice(0, index + 1).join('/'))) + 1;
    const alias = path.slice(0, length + 1).join('/');
    if (length === path.length || !aliases.has(alias) || visitedAliases.includes(alias)) return [path.slice(0, length)];
    const originalPath = [...aliases.get(alias), ...path.slice(length + 1)];
    return [path.slice(0, length), ...resolveModules(originalPath, [...visitedAliases, alias])];
  }
  return productFiles.flatMap(({ file, references }) =>
    references.flatMap(({ path }) => resolveModules(path).map((to) => ({ file, from: toModulePath(file), to }))),
  );
}

module.exports = { findRustImports };
