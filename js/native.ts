// Loads the addon that `bindings/` exports. Structured values are passed as JSON text.
import fs from 'node:fs';
import path from 'node:path';

export interface RunInput {
  options: string;
  host: string;
  /** The part of the project that an editor has requested. */
  targets?: string;
  /** Enables the messages `baseline` and `forecast`. */
  emitsPlanEvents?: boolean;
}

/** Keeps started workers between runs. */
export interface WarmWorkerPool {
  warmUp(input: RunInput): void;
  close(): void;
}

/** Starts a task whose last message has the type `done` or `failed`. */
export type StartTask<Args extends unknown[] = []> = (...args: [...Args, onJson: (json: string) => void]) => {
  cancel(): void;
};

interface Addon {
  parseArgs(args: string[]): string;
  findConfigFile(directory: string, configFile?: string): string | null;
  readJsonConfig(path: string): string;
  resolveOptions(settings: string, overrides: string): string;
  checkPlugins(options: string, plugins: string, unknownNames: string[], omittedPaths: string[]): string;
  parseTargets(params: string, directory: string): string;
  describeFiles(options: string, directory: string): string;
  isEventFile(name: string): boolean;
  /** Prompts on the terminal if `isInteractive`, and returns the text to print. */
  createConfigFile(host: string, format: string, isInteractive: boolean): string;
  instrument(files: { name: string; content: string; ranges?: string }[], excludedMutations: string[]): Promise<string>;
  startJob: StartTask<[job: string, input: RunInput, needsReport: boolean, warmPool: WarmWorkerPool | undefined]>;
  /** Writes to the log file, and returns the text to print. */
  logMessage(input: RunInput, level: string, message: string): string | null;
  /** Returns `[result, logLines]`. */
  discoverMutants(input: RunInput): string;
  WarmWorkerPool: new () => WarmWorkerPool;
  WatchSession: new (
    options: string,
    configFile: string | undefined,
    host: string,
  ) => { runRound: StartTask<[config: string]>; waitForChanges: StartTask; close(): void };
  McpServer: new () => {
    getDescription(): string;
    callTool: StartTask<[call: string, input: RunInput]>;
    close(): void;
  };
  exposeScopes(file: string, code: string, isModule: boolean): string | null;
  FileLock: new (path: string) => { tryLock(): boolean; unlock(): void };
  leadProcessGroup(): void;
  restrictProcess(writableDirectories: string[]): void;
  requestAccess(socket: string, request: string): boolean;
}

const BUILD_ADVICE = 'To build one, install Rust, then run "npm install" in a clone of hotmut.';

function createLoadError(message: string, cause?: unknown): Error {
  return Object.assign(new Error(message, { cause }), { code: 'HOTMUT_NO_BINARY' });
}

/** The suffix of a platform package's name, as `@napi-rs/cli` generates it. */
function getPlatformId(): string {
  const { platform, arch } = process;
  if (platform === 'win32') return `win32-${arch}-msvc`;
  if (platform !== 'linux') return `${platform}-${arch}`;
  // A system can have both C libraries, so this checks which one the process has loaded.
  const isMusl = fs.existsSync('/proc/self/maps') && fs.readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-');
  return `linux-${arch}-${isMusl ? 'musl' : 'gnu'}`;
}

/** A source build contains its addon. A release uses only the platform package in its `optionalDependencies`. */
function findAddon(): string {
  const localAddon = path.join(__dirname, `hotmut.${process.platform}-${process.arch}.node`);
  if (fs.existsSync(localAddon)) return localAddon;
  const platformId = getPlatformId();
  const name = `hotmut-${platformId}`;
  const version: string | undefined = require('../package.json').optionalDependencies?.[name];
  if (!version) throw createLoadError(`This copy of hotmut has no binary for ${platformId}. ${BUILD_ADVICE}`);
  const advice =
    'Remove node_modules and install again on this machine, without --omit=optional or --no-optional. ' +
    `If the lock file omits the package, run "npm install --save-optional ${name}@${version}".`;
  let installedVersion: string;
  try {
    installedVersion = require(`${name}/package.json`).version;
  } catch (cause) {
    throw createLoadError(`hotmut needs the package ${name}, which is not installed. ${advice}`, cause);
  }
  if (installedVersion === version) return name;
  throw createLoadError(`hotmut ${version} cannot use ${name} ${installedVersion}. ${advice}`);
}

// The loader that `@napi-rs/cli` generates is not a substitute. It accepts a platform package of any version, and it
// loads NAPI_RS_NATIVE_LIBRARY_PATH instead, which the project under test may have set for its own addon.
function loadAddon(): Addon {
  const specifier = findAddon();
  try {
    return require(specifier);
  } catch (cause) {
    const advice = `Install hotmut again. If this system is too old for the binary, it needs its own. ${BUILD_ADVICE}`;
    throw createLoadError(`hotmut's binary does not load: ${(cause as Error).message}\n${advice}`, cause);
  }
}

export const native: Addon = loadAddon();
