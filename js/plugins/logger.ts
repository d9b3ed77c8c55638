// The logger that is injected into plugins. It implements StrykerJS's `Logger`.
import { format } from 'node:util';
import type { LogLevel, ResolvedOptions } from '../types.js';

export type Log = (level: LogLevel, message: string) => void;

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'] as const;

export function createLogger(category: string, { logLevel, fileLogLevel }: ResolvedOptions, log: Log): object {
  const logger: Record<string, Function> = {};
  for (const [index, level] of LEVELS.entries()) {
    const isEnabled = LEVELS.slice(0, index + 1).some((minimum) => minimum === logLevel || minimum === fileLogLevel);
    logger[`is${level[0].toUpperCase()}${level.slice(1)}Enabled`] = () => isEnabled;
    logger[level] = isEnabled ? (...args: unknown[]) => log(level, `${category}: ${format(...args)}`) : () => {};
  }
  return logger;
}
