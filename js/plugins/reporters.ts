// Runs the reporters that receive StrykerJS's events: plugins, and `event-recorder`.
import fs from 'node:fs';
import { findPackageJSON } from 'node:module';
import path from 'node:path';
import { native } from '../native.js';
import { toJson } from '../serialize.js';
import { createEventRecorder } from './event-recorder.js';
import { type MessageListener, type Reporter, StrykerEventTranslator } from './events.js';
import { createInjector, createPlugin, findPlugin, type Log, type PluginContext } from './index.js';
import { importFromDirectory, isPath } from './load.js';

type Metrics = { calculateMutationTestMetrics(report: unknown): unknown };

const METRICS_PACKAGE = 'mutation-testing-metrics';

export async function startReporters(
  names: string[],
  { dir, options, log }: PluginContext & { log: Log },
): Promise<MessageListener> {
  const injector = createInjector();
  const context: PluginContext = {
    dir,
    options,
    log,
    injector,
    get fileDescriptions() {
      return JSON.parse(native.describeFiles(toJson(options), dir));
    },
  };
  const reporters = new Map<string, Reporter>();
  let metrics: Metrics | undefined;
  for (const name of names) {
    if (name === 'event-recorder') {
      reporters.set(name, createEventRecorder(dir, options));
      continue;
    }
    const reporter = await createPlugin<Reporter>('Reporter', name, context);
    reporters.set(name, reporter);
    if (!reporter.onMutationTestReportReady) continue;
    metrics ??= await importMetrics(dir, (await findPlugin('Reporter', name, context)).entry);
    if (!metrics && reporter.onMutationTestReportReady.length > 1) {
      throw new Error(`The reporter "${name}" needs the metrics. Run: npm install --save-dev ${METRICS_PACKAGE}`);
    }
  }

  const pendingCalls: Promise<unknown>[] = [];
  const broadcast = (method: keyof Reporter, createArguments: () => unknown[]): void => {
    let args: unknown[] | undefined;
    for (const [name, reporter] of reporters) {
      const logFailure = (error: unknown): void =>
        log('error', `The reporter "${name}" failed in ${method}. ${Object(error).stack ?? error}`);
      pendingCalls.push(Promise.try(() => reporter[method]?.(...(args ??= createArguments()))).catch(logFailure));
    }
  };
  const translator = new StrykerEventTranslator(dir, options, (method, createEvent) =>
    broadcast(method, () => {
      const event = createEvent();
      return method === 'onMutationTestReportReady' ? [event, metrics?.calculateMutationTestMetrics(event)] : [event];
    }),
  );
  return {
    handleMessage: (message) => translator.handleMessage(message),
    async close(report) {
      translator.close(report);
      broadcast('wrapUp', () => []);
      await Promise.all(pendingCalls);
      await injector.dispose();
    },
  };
}

/** Imports the project's copy. Most plugins depend on it through StrykerJS's API, but it may not be hoisted. */
async function importMetrics(projectDirectory: string, entry: string): Promise<Metrics | undefined> {
  const packageDirectory = isPath(entry) ? undefined : findPackageDirectory(projectDirectory, entry);
  const pluginDirectory = packageDirectory ?? path.dirname(path.resolve(projectDirectory, entry));
  const candidates = [pluginDirectory, projectDirectory].flatMap((directory) => [
    directory,
    ...['api', 'core'].flatMap((name) => findPackageDirectory(directory, `@stryker-mutator/${name}`) ?? []),
  ]);
  const importer = candidates.find((directory) => findPackageDirectory(directory, METRICS_PACKAGE));
  return importer === undefined ? undefined : importFromDirectory<Metrics>(importer, METRICS_PACKAGE);
}

function findPackageDirectory(baseDirectory: string, name: string): string | undefined {
  try {
    return fs.realpathSync(path.dirname(findPackageJSON(name, path.join(baseDirectory, 'package.json'))!));
  } catch {
    return undefined;
  }
}
