// Vue, Svelte and HTML files under their real compilers, and the ways to ignore mutants.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { countStaleVerdicts, runIncremental } = require('../support/incremental.js');
const {
  assertRunFails,
  commitAll,
  createProject,
  listMutants,
  replaceInFile,
  runHotmut,
  writeFiles,
} = require('../support/project.js');

const MANIFEST = { 'package.json': { type: 'module', scripts: { test: 'vitest run' } } };
const createVitestConfig = (binding, specifier) => `import ${binding} from '${specifier}';
  export default { plugins: [${binding.replace(/\W/g, '')}()], resolve: { conditions: ['browser'] }, test: { environment: 'happy-dom', globals: true } };`;

/** Formats each mutant as `<line> <replacement> <status>`, and marks those that were tested by a source edit. */
const formatVerdicts = ({ mutants }) =>
  mutants.map(
    ({ location, replacement, status, lane }) =>
      `${location.start.line} ${replacement} ${status}${lane === 'edit' ? ' by edit' : ''}`,
  );

async function runList(directory, ...args) {
  const { code, output } = await runHotmut(directory, ['list', '--json', ...args]);
  assert.equal(code, 0, output);
  return listMutants(JSON.parse(output));
}

describe('components', { concurrency: 2 }, () => {
  test('Vue: macros need no configuration, and a change to the types of props invalidates verdicts', async () => {
    const directory = createProject(
      {
        ...MANIFEST,
        'vitest.config.js': createVitestConfig('vue', '@vitejs/plugin-vue'),
        'src/props.ts':
          'export interface Props { unit?: string; sizes?: number[]; big?: boolean }\nexport const step = 1;',
        'src/Size.vue': `<template><Plain />{{ big === false }} {{ next() }}{{ unit }}</template>
          <script setup lang="ts">
          import Plain from './Plain.vue'
          import { type Props, step } from './props'
          const UNIT = 'px'
          const props = withDefaults(defineProps<Props>(), { unit: UNIT, sizes: () => [2] })
          defineOptions({ name: 'Unread' })
          const next = () => props.sizes[0] + step
          </script>`.replaceAll('\n', '\r\n'),
        'src/Plain.vue': `\uFEFF<template>é{{ a }} </template><script>export default { data() { return { a: true } } }</script>`,
        'src/Unused.vue': '<script setup lang="ts">defineProps<{ a: 1 }>();</script>',
        'size.test.js': `import { createApp } from 'vue'; import Size from './src/Size.vue';
          test('renders', () => {
            const root = document.createElement('p');
            createApp(Size).mount(root);
            expect(root.textContent).toMatch(/^étrue ?true 3px$/);
          });`,
      },
      'frameworks',
    );
    const first = await runIncremental(directory);
    assert.deepEqual(formatVerdicts(first), [
      '1 {} Killed',
      '1 {} Killed',
      '1 {} Killed',
      '1 false Killed',
      '5 "" Killed by edit',
      '6 {} Killed',
      '6 () => undefined Killed',
      '6 [] Killed',
      '7 {} Survived',
      '7 "" Survived',
      '8 () => undefined Killed',
      '8 props.sizes[0] - step Killed',
      '1 ; NoCoverage',
    ]);
    assert.equal(first.report.files['src/Size.vue'].language, 'html');
    assert.deepEqual(first.findMutant('a: true', 'false').location.start, { line: 1, column: 78 });

    replaceInFile(directory, 'src/Size.vue', 'const next = () =>', '/* The next size. */ const next = () =>');
    assert.equal((await runIncremental(directory)).testedCount, 0);
    // Vue defaults only a boolean prop to false, so this edit changes the component's behavior.
    replaceInFile(directory, 'src/props.ts', 'big?: boolean', 'big?: number');
    assert.equal(await countStaleVerdicts(directory), first.mutants.length);
  });

  test('Svelte: templates and runes use mutant switches, and a mutant that changes reactive dependencies uses a source edit', async () => {
    const directory = createProject(
      {
        ...MANIFEST,
        'vitest.config.js': createVitestConfig('{ svelte }', '@sveltejs/vite-plugin-svelte'),
        'src/Counter.svelte': `<script lang="ts">
            import Log from './Log.svelte';
            let { label = $bindable('n'), seen }: { label?: string; seen: Function } = $props();
            let count = $state(1);
            const double = $derived(count * 2);
          </script>
          <button onclick={() => count++}>{label}{double}</button><Log {count} {seen} />
          {#if count === 9}{[count]}{/if}`,
        'src/Log.svelte': `<script>
            export let count, seen;
            $: if (count) seen();
          </script>`,
        'counter.test.js': `import { flushSync, mount } from 'svelte'; import Counter from './src/Counter.svelte';
          test('counts', () => {
            const [target, seen] = [document.body.appendChild(document.createElement('p')), vi.fn()];
            mount(Counter, { target, props: { seen } });
            flushSync();
            flushSync(() => target.querySelector('button').click());
            expect([target.textContent.trim(), seen.mock.calls.length]).toEqual(['n4', 2]);
          });`,
      },
      'frameworks',
    );
    assert.deepEqual(formatVerdicts(await runIncremental(directory)), [
      '3 "" Killed',
      '5 count / 2 Killed',
      '7 () => undefined Killed',
      '7 count-- Killed',
      '8 true Killed',
      '8 false Survived',
      '8 count !== 9 Killed',
      '8 [] NoCoverage',
      // With a mutant switch, the statement would still depend on `count`, and the mutant would survive.
      '3 true Killed by edit',
      '3 false Killed by edit',
      '3 ; Killed',
    ]);
  });

  test('HTML: a page is tested whether the tests read it or import it as text', async () => {
    const createPageTest = (text) =>
      `test('runs', () => expect(new Function(${text}.match(/<script>(.*)<\\/script>/)[1] + '; return a')()).toBe(3));`;
    const directory = createProject(
      {
        ...MANIFEST,
        'vitest.config.js': 'export default { test: { globals: true } };',
        'src/read.html': '<p>\n<script>var a = 1 + 2, b = true</script>',
        'src/imported.html': '<script>var a = 4 - 1</script>',
        'src/unused.html': '<script>var a = 2 * 2</script>',
        'read.test.js': `import fs from 'node:fs'; ${createPageTest("fs.readFileSync('src/read.html', 'utf8')")}`,
        'imported.test.js': `import page from './src/imported.html?raw'; ${createPageTest('page')}`,
      },
      'frameworks',
    );
    assert.deepEqual(formatVerdicts(await runIncremental(directory)), [
      '1 4 + 1 Killed',
      '2 1 - 2 Killed',
      '2 false Survived',
      '1 2 / 2 NoCoverage',
    ]);
  });

  test('ranges and diffs count the lines of the file', async () => {
    const directory = createProject(
      { ...MANIFEST, 'src/A.vue': '<template>\n</template>\n<script>\na = true\nb = []\n</script>\n' },
      'frameworks',
    );
    const listReplacements = async (...args) => (await runList(directory, ...args)).map((mutant) => mutant.replacement);
    assert.deepEqual(await listReplacements('-m', 'src/A.vue:4-4'), ['false']);
    commitAll(directory);
    replaceInFile(directory, 'src/A.vue', '[]', '[1]');
    writeFiles(directory, { 'src/B.svelte': '<p>\n{a + b}</p>' });
    assert.deepEqual(await listReplacements('--since', 'HEAD'), ['[]', 'a - b']);
  });
});

describe('ignored mutants', { concurrency: 2 }, () => {
  const createIgnorePlugin = (shouldIgnore) =>
    `export const strykerPlugins = [{ kind: 'Ignore', name: 'own', value: { ${shouldIgnore} } }];`;

  test('are selected by calls, comments, the angular ignorer, a published plugin and a plugin that uses scopes', async () => {
    const directory = createProject(
      {
        ...MANIFEST,
        'stryker.conf.json': {
          ignoreCalls: ['console.*'],
          ignorers: ['angular', 'log-ignore', 'own'],
          appendPlugins: ['@sgohlke/stryker-log-ignorer', './own.js'],
          logignore: { objectNames: ['log'] },
        },
        'own.js': createIgnorePlugin(`shouldIgnore(path) {
          const name = path.isCallExpression() && path.get('callee').isIdentifier({ name: 't' }) && path.scope.getBinding('t')?.kind;
          return name === 'module' && path.hub.file.opts.filename.split(/[\\\\/]/).at(-1) + ':' + path.node.loc.start.line;
        }`),
        'src/a.ts': `\uFEFFimport { t } from 'i18n'; // 🙂 é
          log.info('a'); console.log('b'); t('c')
          class A { a = input(0, { b }) }
          // hotmut disable next-line all: logging
          x = true
          y = (t) => t('e');`,
        'src/b.svelte': `<p>é</p>\n<p onclick={() => { log.info('a') }} title={{ a, b }} />`,
      },
      'frameworks',
    );
    const reasons = (await runList(directory)).map(
      (mutant) => `${mutant.replacement} ${mutant.statusReason?.slice(0, 21) ?? 'enabled'}`,
    );
    assert.deepEqual(reasons, [
      '; We are not interested',
      '"" We are not interested',
      '; Ignored because "cons',
      '"" Ignored because "cons',
      '; enabled',
      '"" a.ts:2',
      '{} Angular signal based ',
      'false logging',
      '() => undefined enabled',
      '"" enabled',
      '{} enabled',
      'void 0 We are not interested',
      '"" We are not interested',
      '{} enabled',
    ]);
  });

  test('a plugin that throws, or has no Babel, fails the run with the cause', async () => {
    const files = {
      ...MANIFEST,
      'stryker.conf.json': { ignorers: ['own'], appendPlugins: ['./own.js'] },
      'own.js': createIgnorePlugin("shouldIgnore() { throw new Error('plugin error') }"),
      'src/a.js': 'a = true',
    };
    await assertRunFails(createProject(files, 'frameworks'), ['list'], /src\/a\.js.*"own".*plugin error/);
    await assertRunFails(createProject(files, 'oldest'), ['list'], /npm install --save-dev @babel\/core/);
  });
});
