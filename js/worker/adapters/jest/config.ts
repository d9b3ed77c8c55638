// Starts Jest with the project's config, changed only to disable file output and type checks.
import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import path from 'node:path';
import { type Internal, patchMethod } from '../../core/patch.js';
import { projectRequire } from '../../node/modules/module-loader.js';
import { runnerRequire, setup } from '../../node/setup.js';
import { disableTsJestDiagnostics } from '../../reference/ts-jest.js';
import { omitUndefined } from '../common.js';

// Every worker loads all of Jest and its compiler. With the cache, only the first worker compiles them.
Module.enableCompileCache(path.join(setup.cacheDirectory, 'node'));

/** The package that exports `runCLI`. */
const CORE_PACKAGE = Number.parseInt(runnerRequire('jest-cli/package.json').version) < 24 ? 'jest-cli' : '@jest/core';
const jestRequire = createRequire(runnerRequire.resolve(CORE_PACKAGE));

/** The main class of one of Jest's packages. Older versions export it directly. */
export const requireJestClass = (name: string): Internal => jestRequire(name).default ?? jestRequire(name);

const STRYKER_ENVIRONMENT = /^@stryker-mutator\/jest-runner\/jest-env\/(node|jsdom)/;
/** The modules of jest-cli that export `buildArgv`: in Jest 29, in earlier versions, and in later ones. */
const PARSER_MODULES = ['run.js', 'cli/index.js', 'index.js'];
const CREATE_REACT_APP_FLAG = '--createReactApp';
const FORCED_OPTIONS = { runInBand: true, ci: true, passWithNoTests: true, json: false, outputFile: undefined };
const DISABLED_OPTIONS = ['watch', 'watchAll', 'watchman', 'coverage', 'collectCoverage', 'notify'];

function loadReactScriptsConfig(): object {
  const packageDirectory = path.dirname(projectRequire.resolve('react-scripts/package.json'));
  const resolveFile = (file: string): string => path.join(packageDirectory, file);
  Object.assign(process.env, { BABEL_ENV: 'test', PUBLIC_URL: '' });
  projectRequire(resolveFile('config/env'));
  return projectRequire(resolveFile('scripts/utils/createJestConfig'))(resolveFile, process.cwd(), false);
}

/** Parses the arguments with Jest's own parser. */
async function parseArguments(): Promise<Internal> {
  const args = setup.args.filter((arg) => arg !== CREATE_REACT_APP_FLAG);
  // Loading the parser takes longer than a small test file.
  if (args.length === 0) return { _: [] };
  const directory = path.dirname(runnerRequire.resolve('jest-cli'));
  const files = PARSER_MODULES.map((name) => path.join(directory, name));
  return runnerRequire(files.find(fs.existsSync)!).buildArgv(args);
}

/** The value of Jest's `--config`: a path, or the config as JSON. `userConfig` is the value in the arguments. */
async function getConfigArgument(userConfig: string | undefined): Promise<string | undefined> {
  const isCreateReactApp = setup.args.includes(CREATE_REACT_APP_FLAG);
  if (!isCreateReactApp && !setup.options.jest.config) return userConfig;
  const readOptions = (): Internal =>
    jestRequire('jest-config').readInitialOptions(userConfig, { skipMultipleConfigError: true });
  const baseConfig = isCreateReactApp ? loadReactScriptsConfig() : (await readOptions().catch(() => ({}))).config;
  return JSON.stringify({ ...baseConfig, ...setup.options.jest.config });
}

export async function runJest(extraArgv: object, { isolatesModules }: { isolatesModules: boolean }): Promise<Internal> {
  process.env.NODE_ENV ??= 'test';
  if (setup.disablesTypeChecks) disableTsJestDiagnostics(isolatesModules);
  // StrykerJS's environments wrap Jest's, add nothing that hotmut needs, and may not be installed.
  patchMethod(requireJestClass('jest-resolve'), 'findNodeModule', (findNodeModule, self, [name, options]) => {
    const jestName = name.replace(/^jest-environment-(?=@)/, '').replace(STRYKER_ENVIRONMENT, 'jest-environment-$1');
    return findNodeModule.call(self, jestName, options);
  });
  const userArgv = await parseArguments();
  const argv = {
    ...userArgv,
    config: await getConfigArgument(userArgv.config),
    cacheDirectory: path.join(setup.cacheDirectory, 'jest'),
    ...FORCED_OPTIONS,
    ...Object.fromEntries(DISABLED_OPTIONS.map((name) => [name, false])),
    ...extraArgv,
  };
  return jestRequire(CORE_PACKAGE).runCLI(omitUndefined(argv), userArgv.projects ?? [process.cwd()]);
}
