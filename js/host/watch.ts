// `hotmut --watch`. Rust detects changes and runs the rounds. The config is loaded here, since it may be a script.
import type { Message } from '../generated/api.js';
import { native } from '../native.js';
import { toJson } from '../serialize.js';
import type { Round, RunEvent } from '../types.js';
import { type ConfigSource, type ResolvedConfig, resolveOptions } from './config.js';
import { type JobContext, runJob, runTask, serializeHost } from './jobs.js';

const printEvent = (event: RunEvent): unknown => event.type === 'output' && process.stdout.write(event.text);

/** Ends when the caller stops iterating. Rejects when `signal` aborts, or if the initial config is invalid. */
export async function* watchProject(
  { directory, configFile, overrides }: ConfigSource,
  { signal, onEvent = printEvent }: Pick<JobContext, 'signal' | 'onEvent'>,
): AsyncGenerator<Round, void> {
  const loadConfig = (): Promise<ResolvedConfig> => resolveOptions(directory, configFile, overrides);
  const onMessage = (message: Message): void => onEvent(message as RunEvent);
  const logError = (error: Error): void => onEvent({ type: 'output', text: `Error: ${error.message}\n`, isLog: true });
  let config: ResolvedConfig | Error = await loadConfig();
  const host = serializeHost(directory, onEvent === printEvent);
  const session = new native.WatchSession(toJson(config.options), configFile, host);
  try {
    for (;;) {
      const configResult =
        config instanceof Error ? { Err: config.message } : { Ok: [config.options, config.warnings] };
      const configJson = toJson(configResult);
      const round = await runTask<Round | null>((onJson) => session.runRound(configJson, onJson), signal, onMessage);
      // Reporters run after the round, so that they receive only valid verdicts and their writes cannot disturb it.
      if (round?.summary && 'reporters' in overrides && !(config instanceof Error)) {
        const context = { directory, needsReport: false, onEvent };
        await runJob({ name: 'report', style: null, sections: [] }, { ...config, warnings: [] }, context).catch(
          logError,
        );
      }
      if (round) yield round;
      await runTask((onJson) => session.waitForChanges(onJson), signal, onMessage);
      config = await loadConfig().catch((error: unknown) => new Error(Object(error).message ?? String(error)));
    }
  } finally {
    session.close();
  }
}
