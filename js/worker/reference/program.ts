// Identifies the program of the current process, and its role in the reference command.
import fs from 'node:fs';
import path from 'node:path';
import { settings } from './settings.js';

export interface Program {
  /** The npm package, `node` for `node --test`, or empty for any other script. */
  packageName: string;
  /** The real path of the entry script. */
  file: string;
  version: string | null;
  args: string[];
}

type Role =
  /** An adapter may replace it. */
  | 'runner'
  /** It runs tests, or may do so, and its child processes belong to them. */
  | 'tests'
  /** It only lints, formats, checks types or reports. */
  | 'check'
  | 'mutationTester'
  | 'coverageTool'
  | 'typeScriptCompiler'
  | 'packageManager'
  | 'other';

const PACKAGES_BY_ROLE: Partial<Record<Role, string>> = {
  check: `@arethetypeswrong/cli @biomejs/biome @definitelytyped/dtslint @ls-lint/ls-lint @size-limit/preset-small-lib aud
    bundlesize check-dts codecov coveralls coveralls-next cspell depcheck dependency-check dprint dtslint eclint
    editorconfig-checker eslint evalmd flow-bin installed-check jscs jshint jslint knip license-checker lockfile-lint
    markdownlint-cli markdownlint-cli2 neostandard oxfmt oxlint prettier publint remark-cli semistandard size-limit snazzy
    standard stylelint svelte-check ts-standard tsd tslint tstyche type-coverage xo`,
  tests: '@playwright/test @web/test-runner ava borp bun deno @hapi/lab playwright qunit tap uvu',
  mutationTester: '@stryker-mutator/core hotmut stryker-cli',
  coverageTool: 'c8 nyc',
  typeScriptCompiler: '@typescript/native-preview typescript vue-tsc',
  packageManager: '@yarnpkg/cli-dist corepack npm pnpm yarn',
};
/** Matches names such as `lint`, `test:eslint` and `check-types`. */
const CHECK_SCRIPT_NAME = /lint(ing)?($|[:_.-])|type-?check|check[:-]types/;
const HOTMUT_DIRECTORY = path.resolve(__dirname, '../../..');

/** The installed package whose `bin` names `file`. Its other scripts, such as workers, are not its program. */
function findPackage(file: string): { packageName: string; version: string } | undefined {
  const [directory, name] = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll(path.sep, '/')) ?? [];
  if (directory === undefined || !fs.existsSync(`${directory}/package.json`)) return undefined;
  const { bin = {}, version } = JSON.parse(fs.readFileSync(`${directory}/package.json`, 'utf8').trimStart());
  const programs: string[] = typeof bin === 'string' ? [bin] : Object.values(bin);
  return programs.some((program) => path.resolve(directory, program) === file)
    ? { packageName: name, version }
    : undefined;
}

export function identifyProgram(): Program {
  const [, entry = '', ...args] = process.argv;
  if (process.execArgv.includes('--test')) return { packageName: 'node', version: null, file: '', args: [] };
  const file = [entry, `${entry}.js`].filter(fs.existsSync).map((name) => fs.realpathSync(name))[0] ?? entry;
  // Yarn is installed in the project or in a cache, and hotmut may be linked.
  const isYarn = /^yarn(-[\d.]+.*)?\.c?js$/.test(path.basename(file));
  const packageName = file === path.join(HOTMUT_DIRECTORY, 'bin/hotmut.js') ? 'hotmut' : isYarn ? 'yarn' : '';
  return { packageName, version: null, file, args, ...findPackage(file) };
}

/** Whether the TypeScript compiler writes no JavaScript. A `tsconfig.json` that only inherits that is not recognized. */
function isTypeCheck(args: string[]): boolean {
  const project = args.find((_, index) => ['-p', '--project'].includes(args[index - 1])) ?? '.';
  const configFile = project.endsWith('.json') ? project : path.join(project, 'tsconfig.json');
  const flagIndex = args.indexOf('--noEmit');
  if (flagIndex >= 0) return args[flagIndex + 1] !== 'false';
  const isBuildMode = args.includes('-b') || args.includes('--build');
  return (
    !isBuildMode && fs.existsSync(configFile) && /^[^/]*"noEmit":\s*true/m.test(fs.readFileSync(configFile, 'utf8'))
  );
}

export function classifyProgram({ packageName, file, args }: Program): Role {
  const isRunner = settings.runners.some(
    (runner) => runner.package === packageName && (runner.subcommand === null || runner.subcommand === args[0]),
  );
  const isVitestCheck = ['bench', 'typecheck'].includes(args[0]) || args.includes('--typecheck.only');
  if (isRunner) return packageName === 'vitest' && isVitestCheck ? 'check' : 'runner';
  const [role] = Object.entries(PACKAGES_BY_ROLE).find(([, names]) => names.split(/\s+/).includes(packageName)) ?? [];
  if (role === 'packageManager' && args.includes('audit')) return 'check';
  if (role === 'coverageTool' && ['report', 'check-coverage', 'merge'].includes(args[0])) return 'check';
  if (role === 'typeScriptCompiler' && isTypeCheck(args)) return 'check';
  if (role !== undefined) return role as Role;
  if (packageName === '@angular/cli' && args[0] === 'test') return 'tests';
  if (CHECK_SCRIPT_NAME.test(process.env.npm_lifecycle_event ?? '')) return 'check';
  return packageName === '' && file.startsWith(settings.workspaceRoot) ? 'tests' : 'other';
}
