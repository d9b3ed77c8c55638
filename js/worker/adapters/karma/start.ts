// Starts Karma through its own command or Angular's, with the settings that hotmut requires.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Internal, patchMethod } from '../../core/patch.js';
import { setup } from '../../node/setup.js';

const CHROME_EXECUTABLES = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser'];
const CHROME_FLAGS = [
  '--headless',
  '--disable-gpu',
  '--disable-dev-shm-usage',
  // Without this flag, headless Chrome before version 132 exits once its page has loaded.
  '--remote-debugging-port=0',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-extensions',
  '--enable-precise-memory-info',
  // Chrome's sandbox does not start as root.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];
const COVERAGE_PREPROCESSORS = ['coverage', 'karma-coverage-istanbul-instrumenter'];

export const karmaDirectory: string = path.dirname(createRequire(`${process.cwd()}/`).resolve('karma/package.json'));
export const requireKarmaModule = (name: string): Internal => require(path.join(karmaDirectory, 'lib', name));

type Command = [executable: string | undefined, args: string[]];

interface KarmaHooks {
  /** Makes the final changes to the parsed config. */
  configure(config: Internal): void;
  /** Starts the browser of `launcher` instead of Karma. */
  launch?(launcher: Internal, ...command: Command): void;
}

/** Makes Chrome headless, and falls back to any Chrome on `PATH` if `launcher` has found none. */
function adjustCommand(launcher: Internal, [executable, args]: Command): Command {
  if (!/^(CHROM|EDGE)/.test(launcher.ENV_CMD)) return [executable, args];
  const directories = (process.env.PATH ?? '').split(path.delimiter);
  const candidates = CHROME_EXECUTABLES.flatMap((name) => directories.map((directory) => path.join(directory, name)));
  const keptArgs = args.filter((arg) => !arg.startsWith('--remote-debugging-port'));
  return [executable || process.env.CHROME_BIN || candidates.find(fs.existsSync), [...CHROME_FLAGS, ...keptArgs]];
}

function applyRequiredSettings(config: Internal): void {
  Object.assign(config, { singleRun: true, autoWatch: false, detached: false, reporters: ['dots'] });
  Object.assign(config, { listenAddress: '127.0.0.1', hostname: 'localhost', port: 0, upstreamProxy: undefined });
  if (config.frameworks.length === 0) config.frameworks = ['jasmine'];
  if (config.browsers.length === 0) config.browsers = ['ChromeHeadless'];
  for (const [pattern, names] of Object.entries<string[]>(config.preprocessors))
    config.preprocessors[pattern] = names.filter((name) => !COVERAGE_PREPROCESSORS.includes(name));
}

/** Karma's command determines when the process exits, and its exit code. */
export async function startKarma(hooks: KarmaHooks): Promise<void> {
  Object.assign(process.env, { NG_CLI_ANALYTICS: 'false', MOZ_HEADLESS: '1' });
  patchMethod(requireKarmaModule('config'), 'parseConfig', (parseConfig, _, [file, overrides, parseOptions]) => {
    const finalize = (config: Internal): Internal => (applyRequiredSettings(config), hooks.configure(config), config);
    const parsed = parseConfig(file, { ...overrides, ...setup.options.karma.config }, parseOptions);
    return parsed instanceof Promise ? parsed.then(finalize) : finalize(parsed);
  });
  const processLauncher = requireKarmaModule('launchers/process');
  const { decoratorFactory } = processLauncher;
  const createDecorator = (timer: unknown) => (launcher: Internal, killTimeout: number) => {
    decoratorFactory(timer)(launcher, killTimeout);
    patchMethod(launcher, '_execCommand', (execute, self, args) => {
      const command = adjustCommand(self, args as Command);
      return hooks.launch ? hooks.launch(self, ...command) : execute.apply(self, command);
    });
  };
  processLauncher.decoratorFactory = Object.assign(createDecorator, { $inject: ['timer'] });
  process.argv = [process.argv[0], setup.runnerProgram!, ...setup.args];
  await import(pathToFileURL(setup.runnerProgram!).href);
}
