// Reads Cucumber's configuration, and finds the scenarios that it selects.
import fs from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { type Internal, patchMethod } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import { recordModule, recordInput } from '../../node/io/inputs.js';
import { setup } from '../../node/setup.js';
import { requireFromLib } from '../common.js';

const CONFIG_FILES = ['js', 'cjs', 'mjs', 'json', 'yaml', 'yml'].map((extension) => `cucumber.${extension}`);

interface Scenario {
  pickleId: string;
  name: string;
  file: string;
}

export interface DryRunResult {
  /** The arguments that Cucumber passed to `getSupportCodeLibrary`. */
  supportArgs: Internal;
  /** The arguments that Cucumber passed to `makeRuntime`. */
  runtimeArgs: Internal;
  makeRuntime(args: object): Internal;
  scenarios: Scenario[];
  forcesExit: boolean;
}

export const requireCucumber = (...files: string[]): Internal => requireFromLib('Cucumber', files);
const requireApi = (): Internal => requireCucumber('api/index.js');

/** Resolves the configuration as Cucumber's CLI does, then disables report files and publishing. */
async function loadConfig(): Promise<{ config: Internal; forcesExit: boolean }> {
  const argv = ['', '', ...setup.args];
  const { options, configuration: provided } = requireCucumber('configuration/argv_parser.js').default.parse(argv);
  const request = { file: options.config, profiles: options.profile, provided };
  const { runConfiguration: config, useConfiguration } = await requireApi().loadConfiguration(request);
  for (const file of options.config ? [options.config] : CONFIG_FILES) {
    if (fs.existsSync(file)) recordModule(path.resolve(file));
    else recordInput('presence', path.resolve(file));
  }
  const { features = [] } = setup.options.cucumber;
  config.sources.paths = setup.selectedTestFiles ?? (features.length > 0 ? features : config.sources.paths);
  Object.assign(config.formats, { stdout: 'summary', files: {}, publish: false });
  return { config, forcesExit: useConfiguration.forceExit };
}

export async function runPlain(): Promise<void> {
  const { config, forcesExit } = await loadConfig();
  const { success } = await requireApi().runCucumber(config);
  process.exitCode = success ? 0 : 1;
  if (forcesExit) process.exit();
}

/** Converts a pickle of a Gherkin document. The name has the format that StrykerJS uses. */
function createScenario({ id, uri, astNodeIds: [scenarioId, rowId] }: Internal, { feature }: Internal): Scenario {
  const isScenario = ({ scenario }: Internal): boolean => scenario?.id === scenarioId;
  const rule = feature.children.find((child: Internal) => child.rule?.children.some(isScenario))?.rule;
  const { keyword, name, examples } = (rule ?? feature).children.find(isScenario).scenario;
  const exampleRow = examples.flatMap((table: Internal) => table.tableBody).find((row: Internal) => row.id === rowId);
  const titles = [`Feature: ${feature.name}`, ...(rule ? [`Rule: ${rule.name}`] : []), `${keyword}: ${name}`];
  const suffix = exampleRow ? ` [Example L${exampleRow.location.line}]` : '';
  return { pickleId: id, name: titles.join(' -- ') + suffix, file: path.resolve(uri) };
}

/** Lets Cucumber find, parse and filter the features without loading or running the project's code. */
export async function performDryRun(): Promise<DryRunResult> {
  const { config, forcesExit } = await loadConfig();
  if (String(config.sources.order).startsWith('random')) config.sources.order = 'defined';
  Object.assign(config.runtime, { parallel: 0, failFast: false });
  const runtimeModule = requireCucumber('runtime/make_runtime.js', 'api/runtime.js');
  const { makeRuntime } = runtimeModule;
  let supportArgs: Internal;
  let runtimeArgs: Internal;
  patchMethod(requireCucumber('api/support.js'), 'getSupportCodeLibrary', (getLibrary, _, [args]) =>
    getLibrary({ ...(supportArgs = args), requireModules: [], requirePaths: [], importPaths: [], loaders: [] }),
  );
  runtimeModule.makeRuntime = (args: object) => ((runtimeArgs = args), { start: () => true, run: () => true });
  const documents = new Map<string, Internal>();
  const parseErrors: string[] = [];
  const stdout = new PassThrough().resume();
  await requireApi().runCucumber(config, { stdout }, ({ gherkinDocument, parseError }: Internal) => {
    if (gherkinDocument) documents.set(gherkinDocument.uri, gherkinDocument);
    if (parseError) parseErrors.push(`${parseError.source.uri}: ${parseError.message}`);
  });
  if (parseErrors.length > 0) throw parseErrors.join('\n');
  const pickles: Internal[] | undefined =
    (runtimeArgs?.sourcedPickles ?? runtimeArgs?.filteredPickles)?.map(({ pickle }: Internal) => pickle) ??
    runtimeArgs?.pickleIds?.map((id: string) => runtimeArgs.eventDataCollector.getPickle(id));
  if (!supportArgs || !pickles) throw new UnsupportedError('the installed Cucumber has an unknown runtime API');
  const scenarios = pickles.map((pickle) => createScenario(pickle, documents.get(pickle.uri)));
  return { supportArgs, runtimeArgs, makeRuntime, scenarios, forcesExit };
}
