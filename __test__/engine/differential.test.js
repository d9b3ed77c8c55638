// Seeded, generated programs with shared state. Instrumented code must behave like the original with no mutant active,
// and like the edited source with one.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const vm = require('node:vm');
const { instrument } = require('../..');
const { createProject, runToReport } = require('../support/project.js');
const { EXTRA_SEEDS, createRandom } = require('../support/random.js');
const { assertReferenceVerdicts } = require('../support/reference.js');
const { RUNNERS, createFixtureProject } = require('../support/runners.js');

function generateProgram(seed, functionCount) {
  const { nextInteger, choose } = createRandom(seed);
  const callOneOf = (...choices) => choose(...choices)();
  const createNumber = (depth) =>
    depth === 0
      ? choose('a', 'b', 'count', 'list.length', '2', '0x3')
      : callOneOf(
          () => `${createNumber(depth - 1)} ${choose('+', '-', '*', '%')} ${createNumber(0)}`,
          () => `(${createNumber(depth - 1)} ${choose('|', '&', '^', '<<')} ${createNumber(0)})`,
          () => `(${createCondition(depth - 1)} ? ${createNumber(0)} : -${createNumber(0)})`,
          () => `Math.min(${createNumber(0)}, ${createNumber(depth - 1)})`,
          () => `(table[a]?.value ?? ${createNumber(0)})`,
          () => `list.filter((item) => item > ${createNumber(0)}).length`,
          () => `\`x\n\${${createNumber(0)}}\`.trim().length`,
        );
  const createCondition = (depth) =>
    callOneOf(
      () => `${createNumber(depth)} ${choose('<', '>=', '===')} ${createNumber(0)}`,
      () => `a > b ${choose('&&', '||')} !(${createNumber(0)} < 3)`,
      () => `/^\\d+$/.test(String(${createNumber(0)}))`,
    );
  const createStatement = (depth) =>
    callOneOf(
      () => `count ${choose('+=', '-=')} ${createNumber(1)};`,
      () => `list.push(${createNumber(0)});`,
      () => `table[b] ??= { value: ${createNumber(1)} };`,
      () => (depth > 0 ? `if (${createCondition(1)}) { ${createStatement(0)} } else ${createStatement(0)}` : 'b++;'),
      () => `for (const item of [1, 2]) a += item;`,
      () => `switch (a) { case 1: ${depth > 0 ? createStatement(0) : 'a--;'} default: b = 1; }`,
    );
  const names = Array.from({ length: functionCount }, (_, index) => `f${index}`);
  const functions = names.map(
    (name) =>
      `export function ${name}(a, b) {\n${createStatement(1)}\n${createStatement(0)}\nreturn ${createNumber(2)};\n}`,
  );
  const source = ['let count = 0; const list = [], table = {};', ...functions].join('\n');
  const calls = Array.from(
    { length: 2 * functionCount },
    () => `lib.${choose(...names)}(${nextInteger(4)}, ${nextInteger(4)})`,
  );
  const evaluate = (text) =>
    vm.runInNewContext(
      `${text.replaceAll('export ', '')};\nconst lib = { ${names} };\nJSON.stringify([${calls}].map(String))`,
    );
  const tests = JSON.parse(evaluate(source)).map(
    (value, index) =>
      `test('${index}', () => { const value = String(${calls[index]}); assert.ok(${choose(`value === '${value}'`, `value.length === ${value.length}`, 'value')}); });`,
  );
  return { source, tests: tests.join('\n'), evaluate, names, calls, createNumber };
}

test('with no mutant active, instrumented code behaves like the original, with or without semicolons', async () => {
  for (let seed = 1; seed <= 150; seed++) {
    const { source, evaluate } = generateProgram(seed, 4);
    const variants = [source, source.replaceAll(';\n', '\n'), source.replaceAll('\n', '\r\n')];
    const { files } = await instrument(variants.map((content, index) => ({ name: `${index}.js`, content })));
    for (const [index, { content }] of files.entries()) {
      assert.notEqual(content, variants[index]);
      assert.equal(evaluate(content), evaluate(source), `seed ${seed}`);
      assert.equal(content.split('\n').length, variants[index].split('\n').length + 2, `lines moved with seed ${seed}`);
    }
  }
});

describe('instrumented components and pages render like the originals under their own compilers', () => {
  const directory = createProject({}, 'frameworks');
  const requireInProject = createRequire(path.join(directory, 'index.js'));
  let fileCount = 0;
  async function importComponent(code) {
    const file = path.join(directory, `${fileCount++}.mjs`);
    fs.writeFileSync(file, code);
    return (await import(pathToFileURL(file))).default;
  }
  const markup = '<p title="é>">🙂</p><!-- <script>a + b</script> -->';
  const renderSvelte = async (text) => {
    const { js } = requireInProject('svelte/compiler').compile(text, { generate: 'server' });
    return requireInProject('svelte/server').render(await importComponent(js.code)).body;
  };
  const renderVue = async (text) => {
    const { parse, compileScript } = requireInProject('vue/compiler-sfc');
    const { content } = compileScript(parse(text).descriptor, { id: 'a', inlineTemplate: true, genDefaultAs: 'Main' });
    return requireInProject('vue/server-renderer').renderToString(
      requireInProject('vue').createSSRApp(await importComponent(`${content}\nexport default Main`)),
    );
  };
  // Each entry is [a template that puts `script` first and renders the expression `shown`, a renderer].
  const DOCUMENT_KINDS = {
    html: [
      ({ script, shown }) => `${markup}<script>\n${script}\n</script><br><script>shown = ${shown} // End</script>`,
      (text) => {
        const page = vm.createContext();
        for (const [, code] of text.slice(markup.length).matchAll(/<script>([^]*?)<\/script>/g))
          vm.runInContext(code, page);
        return page.shown;
      },
    ],
    'setup.vue': [
      ({ script, shown, createNumber }) => `<template>${markup}{{ shown }}{{ size }}</template><script setup>\n${script}
        const a = 1 + 2, b = -1
        defineProps({ size: { default: () => a * b } })
        const shown = [${shown}, ${createNumber(2)}]</script>`,
      renderVue,
    ],
    'plain.vue': [
      ({ script, shown }) => `<script>\n${script}\nexport default { render: () => ${shown} }</script>`,
      renderVue,
    ],
    'runes.svelte': [
      ({
        script,
        shown,
        createNumber,
      }) => `<script>\n${script}\nlet { a = 1 } = $props(), b = $state(a + 1)</script>${markup}
        {${shown}}{${createNumber(2)}}<p title="{${createNumber(1)}}" {...{ a }}>{#each [1, 2] as a}{@const c = ${createNumber(2)}}{c}{/each}</p>`,
      renderSvelte,
    ],
    'legacy.svelte': [
      ({
        script,
        shown,
        createNumber,
      }) => `<script context="module">\n${script}</script><script>export let a = 1; let b = 2, sum = 0
        $: d = [1].map(() => { return c + 1 })
        $: c = ${createNumber(2)}
        $: for (const item of d) sum += item</script>{${shown}}{#if ${createNumber(1)} > 1}{b}{:else}{c}{/if}{sum}`,
      renderSvelte,
    ],
  };
  for (const [kind, [createContent, render]] of Object.entries(DOCUMENT_KINDS)) {
    test(kind, async () => {
      for (let seed = 1; seed <= 12; seed++) {
        const { source, names, calls, createNumber } = generateProgram(seed, 2);
        const script = source.replaceAll('export ', '').replaceAll(';\n', seed % 2 ? '\n' : ';\n');
        const shown = `String([${calls}])`.replaceAll('lib.', '');
        const content = createContent({ script, shown, createNumber }).replaceAll('\n', seed % 3 ? '\n' : '\r\n');
        const { files, mutants } = await instrument([{ name: `a.${kind}`, content }]);
        assert.equal(await render(files[0].content), await render(content), `seed ${seed}`);
        assert.equal(files[0].content.split('\n').length, content.split('\n').length, `lines moved with seed ${seed}`);
        assert.ok(names.every((name) => new RegExp(`function ${name}\\(a, b\\) {mockHotmut`).test(files[0].content)));
        // The script has the mutants that it would have as a file of its own, offset by one line.
        const scriptMutants = (await instrument([{ name: 'a.js', content: `\n${script}` }])).mutants;
        const getIdentity = ({ id, location, mutatorName }) => ({ id, location, mutatorName });
        assert.deepEqual(
          mutants.slice(0, scriptMutants.length).map(getIdentity),
          scriptMutants.map(getIdentity),
          `seed ${seed}`,
        );
      }
    });
  }
});

describe('with a mutant active, instrumented code behaves like the edited source', { concurrency: 2 }, () => {
  // Each entry is [the runner, the arguments] that make hotmut find kills at that isolation level.
  const CONFIGURATIONS = {
    hot: ['mocha', []],
    reload: ['mocha', ['--disableBail']],
    fresh: ['command', RUNNERS.command.args],
  };
  // A process for each mutant is expensive, so one seed covers that level.
  const SEEDS = { hot: [1, 2], reload: [1, 2], fresh: [1] };
  // Reference evaluate are cached by the fixture's identity.
  const programs = new Map();
  for (const [isolationLevel, [runnerName, args]] of Object.entries(CONFIGURATIONS)) {
    for (const seed of [...SEEDS[isolationLevel], ...EXTRA_SEEDS]) {
      test(`${isolationLevel}, seed ${seed}`, async () => {
        const program = programs.getOrInsert(seed, generateProgram(seed, 3));
        const { mutants } = await runToReport(createFixtureProject(program, runnerName), [
          '--concurrency',
          '2',
          ...args,
        ]);
        assert.ok(mutants.some(({ lane, status }) => lane === isolationLevel && status === 'Killed'));
        await assertReferenceVerdicts(program, mutants);
      });
    }
  }
});
