// Projects whose frameworks take too long to install for `npm test`. `npm run test:large` runs them.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { ADD_CJS, ADD_TS, assertHotKill, createManifest } = require('../support/adapters.js');
const { createDirectory, createProject, runToReport, writeFiles } = require('../support/project.js');

const PACKAGE_SET = '../large';

describe('large frameworks', { concurrency: 2 }, () => {
  test("Angular's unit-test builder: a mutant whose switch changes a template's types is edited", async () => {
    const build = { builder: '@angular/build:application', options: { browser: 'src/main.ts', index: false } };
    const architect = {
      build: { ...build, configurations: { development: { tsConfig: 'tsconfig.spec.json' } } },
      test: { builder: '@angular/build:unit-test' },
    };
    const files = {
      'package.json': createManifest('ng test'),
      'angular.json': { version: 1, projects: { app: { projectType: 'application', root: '', architect } } },
      'tsconfig.spec.json': {
        compilerOptions: {
          strict: true,
          skipLibCheck: true,
          target: 'ES2022',
          module: 'preserve',
          types: ['vitest/globals'],
        },
        angularCompilerOptions: { strictTemplates: true },
        include: ['src'],
      },
      'src/main.ts': 'export {};',
      'src/greeting.ts': `import { Component, computed } from '@angular/core';
        @Component({ selector: 'app-greeting', template: '{{ state().text }}' })
        export class Greeting { readonly state = computed(() => ({ text: 'hello' })); }`,
      'src/greeting.spec.ts': `import { TestBed } from '@angular/core/testing'; import { Greeting } from './greeting';
        it('greets', async () => { const fixture = TestBed.createComponent(Greeting); await fixture.whenStable();
          expect(fixture.nativeElement.textContent).toBe('hello'); });`,
    };
    const { getVerdict } = await runToReport(createProject(files, PACKAGE_SET), [
      '--mutate',
      'src/greeting.ts:3:58-3:99',
    ]);
    assert.deepEqual(
      [getVerdict('state =', '() => undefined'), getVerdict('state =', '""')],
      ['Killed edit', 'Killed fresh'],
    );
  });

  test("Next: the options that its compiler needs as a literal are edited, and the file's other mutants are not", async () => {
    const files = {
      'package.json': createManifest('jest'),
      'jest.config.js': "module.exports = require('next/jest')({ dir: './' })({});",
      'src/app/lazy.js': `import dynamic from 'next/dynamic';
        export const Lazy = dynamic(() => import('./lazy.js'), { ssr: false });
        export const add = (a, b) => a + b;`,
      'src/app/lazy.test.js': "import { add } from './lazy'; test('adds', () => expect(add(1, 2)).toBe(3));",
    };
    const args = ['--mutator', 'ObjectLiteral,ArithmeticOperator'];
    const { getVerdict } = await runToReport(createProject(files, PACKAGE_SET), args);
    assert.match(getVerdict('add', 'a - b'), /Killed (hot|reload)/);
    assert.equal(getVerdict('ssr', '{}'), 'Survived edit');
  });

  test("Nx: its cache answers no run, and the runner keeps its project's directory", async () => {
    const files = {
      'package.json': createManifest('nx run-many -t test'),
      'nx.json': { neverConnectToCloud: true, analytics: false, targetDefaults: { test: { cache: true } } },
      'libs/math/project.json': { name: 'math', targets: { test: { command: 'jest', options: { cwd: 'libs/math' } } } },
      'libs/math/jest.config.js': 'module.exports = {};',
      'libs/math/add.js': ADD_CJS,
      'libs/math/add.test.js': "test('adds', () => expect(require(process.cwd() + '/add').add(1, 2)).toBe(3));",
    };
    await assertHotKill(createProject(files, PACKAGE_SET));
  });

  test('Deno needs no script and no permission', async () => {
    const files = {
      'deno.json': {},
      'mod.ts': ADD_TS,
      'mod_test.ts': `import assert from 'node:assert'; import { add } from './mod.ts';
        Deno.test('adds', () => assert.equal(add(1, 2), 3));`,
    };
    const directory = createDirectory();
    writeFiles(directory, files);
    const [denoDirectory] = fs.globSync(path.join(__dirname, 'node_modules/@deno/*'));
    const { statuses } = await runToReport(directory, [], { PATH: denoDirectory + path.delimiter + process.env.PATH });
    assert.deepEqual(statuses, ['Killed', 'Killed']);
  });
});
