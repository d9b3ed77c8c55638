// The differences between Unix and Windows. `src/platform/` is the Rust counterpart.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';

const isWindows = process.platform === 'win32';
// Captured because tests may replace it.
const { readFileSync } = fs;

/** On Windows, the file at `socket` contains the name of a pipe. */
export const connectToSocket = (socket: string): net.Socket =>
  net.connect(isWindows ? readFileSync(socket, 'utf8') : socket);

/** The environment variables that make `directory` the temporary directory. */
export const getTempVariables = (directory: string): object =>
  isWindows ? { TEMP: directory, TMP: directory } : { TMPDIR: directory };

/** Converts to the separator of Vite, TypeScript and hotmut's reports. */
export const toPosixPath = (file: string): string => (isWindows ? file.replaceAll(path.sep, '/') : file);

export const toNativePath = (file: string): string => (isWindows ? file.replaceAll('/', path.sep) : file);

/** Kills this process and its children. On Windows, Node's children exit with it. */
export const killProcessGroup = (): unknown => process.kill(isWindows ? process.pid : -process.pid, 'SIGKILL');
