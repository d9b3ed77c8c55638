// For processes whose standard output carries a protocol.
import type { RunEvent } from './types.js';

/** Redirects the output of config scripts and plugins to standard error. Returns the original `stdout.write`. */
export function reserveStdout(): typeof process.stdout.write {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return write;
}

export const logToStderr = (event: RunEvent): unknown => event.type === 'output' && process.stderr.write(event.text);
export const printWarning = (message: string): unknown => process.stderr.write(`Warning: ${message}\n`);
