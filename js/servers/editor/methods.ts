// The methods of the Mutation Server Protocol, for one client.
import path from 'node:path';
import { type ConfigSource, type ResolvedConfig, resolveOptions } from '../../host/config.js';
import { runJob, serializeHost } from '../../host/jobs.js';
import { native } from '../../native.js';
import { toPosixPath } from '../../platform.js';
import { type MessageListener, StrykerEventTranslator } from '../../plugins/events.js';
import { toJson } from '../../serialize.js';
import { logToStderr } from '../../stdio.js';
import type { MutantResult } from '../../types.js';
import { enqueueRun, waitForQueuedRuns } from '../run-queue.js';
import { ERROR_CODES, type Methods, type Notify, RpcError } from './rpc.js';

/** Stryker's editor extension rejects any other version. */
const PROTOCOL_VERSION = '0.4.0';

const warmPool = new native.WarmWorkerPool();

export async function stopWarmWorkers(): Promise<void> {
  await waitForQueuedRuns();
  warmPool.close();
}

/** `signal` aborts when the client disconnects. */
export function createMethods(source: ConfigSource, signal: AbortSignal): Methods {
  const { directory, overrides } = source;
  const host = serializeHost(directory, false);
  let { configFile } = source;
  const loadConfig = (): Promise<ResolvedConfig> =>
    resolveOptions(directory, configFile, { logLevel: 'warn', ...overrides, reporters: [] });
  const configure = ({ configFilePath = '' }: Record<string, unknown>): object => {
    if (typeof configFilePath !== 'string') {
      throw new RpcError(ERROR_CODES.invalidParams, '"configFilePath" must be a string.');
    }
    // An editor sends an unset setting as an empty string.
    configFile = configFilePath || source.configFile;
    return { version: PROTOCOL_VERSION };
  };
  const discover = async (params: object): Promise<unknown> => {
    const targets = parseTargets(params, directory);
    const { options } = await loadConfig();
    // During an in-place run, the project's files contain the schemata.
    if (options.inPlace) await waitForQueuedRuns();
    const [result, logLines] = JSON.parse(native.discoverMutants({ options: toJson(options), host, targets }));
    process.stderr.write(logLines.join(''));
    return result;
  };
  const mutationTest = async (params: object, notify: Notify): Promise<object> => {
    const targets = parseTargets(params, directory);
    const config = await loadConfig();
    const listener = createProgressListener(config, directory, notify);
    const context = { directory, needsReport: true, listener, signal, onEvent: logToStderr, warmPool, targets };
    const startWorkersForNextRun = (): void => warmPool.warmUp({ options: toJson(config.options), host, targets });
    await enqueueRun(() => runJob({ name: 'run' }, config, context).finally(startWorkersForNextRun));
    // The extension displays this result in addition to the notifications, so it must not repeat their mutants.
    return { files: {} };
  };
  return new Map(Object.entries({ configure, discover, mutationTest }));
}

function parseTargets(params: object, directory: string): string {
  try {
    return native.parseTargets(JSON.stringify(params), directory);
  } catch (error) {
    throw new RpcError(ERROR_CODES.invalidParams, `The parameters are not valid: ${Object(error).message}`);
  }
}

function createProgressListener({ options }: ResolvedConfig, directory: string, notify: Notify): MessageListener {
  let editorIds: Record<string, string> = {};
  const translator = new StrykerEventTranslator(directory, options, (name, createEvent) => {
    if (name !== 'onMutantTested') return;
    const { fileName, lane: _lane, ...mutant } = createEvent() as MutantResult;
    const [file, id] = [toPosixPath(path.relative(directory, fileName)), editorIds[mutant.id]];
    // An incremental run also reports mutants that were not requested, and those have no editor id.
    if (id !== undefined) notify('reportMutationTestProgress', { files: { [file]: { mutants: [{ ...mutant, id }] } } });
  });
  return {
    handleMessage(message) {
      if (message.type === 'forecast') editorIds = message.editorIds;
      translator.handleMessage(message);
    },
    close: (report) => translator.close(report),
  };
}
