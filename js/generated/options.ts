// The build writes this file from src/config/options.rs.

/** The options of a config file. */
export interface Options {
  /** Color the output on a terminal, unless `NO_COLOR` is set. */
  allowConsoleColors?: boolean;
  /** Succeed, with no report, when there are no tests. */
  allowEmpty?: boolean;
  /** Plugins to load after those of `plugins`. */
  appendPlugins?: string[];
  /** Check this many verdicts, or `all`, by editing the source file and running the plain test command. */
  audit?: number | 'all' | null;
  /** A command to run in the sandbox after instrumenting and before the tests. */
  buildCommand?: string | null;
  /** Flags for the Node processes that run the checkers. */
  checkerNodeArgs?: string[];
  /** `typescript`, or the names of Checker plugins. A mutant that one of them rejects is a CompileError. */
  checkers?: string[];
  /** `always` deletes the sandbox after each run. Otherwise it is kept, so that the runners' caches are reused. */
  cleanTempDir?: boolean | 'always';
  /** Options of the `command` runner. */
  commandRunner?: {
    /** The shell command that runs the tests. Any non-zero exit code kills the mutant. */
    command?: string;
  };
  /** The number of workers, or a percentage of the cores such as `50%`. Default: all cores, minus one if there are more than four. */
  concurrency?: number | `${number}%` | null;
  /** `perTest` runs a mutant against the test files that cover it. `all` runs every test file for each covered mutant, and `off` for every mutant. */
  coverageAnalysis?: 'off' | 'all' | 'perTest';
  /** Options of the `clear-text` reporter. */
  clearTextReporter?: {
    /** Color the report. */
    allowColor?: boolean;
    /** Mark each status with an emoji. */
    allowEmojis?: boolean;
    /** List the tests that ran for each mutant that survived. Default: only when all undetected mutants are listed. */
    logTests?: boolean | null;
    /** The maximum number of tests that `logTests` lists. Default: 3. */
    maxTestsToLog?: number | null;
    /** List the tests with the number of mutants that each killed. Default: if there are at most 30. */
    reportTests?: boolean | null;
    /** List all undetected mutants, or none. Default: the ten most useful. */
    reportMutants?: boolean | null;
    /** Print the table of scores. */
    reportScoreTable?: boolean;
    /** Omit files with a score of 100% from the table. */
    skipFull?: boolean;
  };
  /** Options of the `cucumber` runner. */
  cucumber?: {
    /** Globs of the feature files. */
    features?: string[];
    /** Tag expressions that scenarios must match. */
    tags?: string[];
    /** The profile in Cucumber's config file. */
    profile?: string | null;
  };
  /** Options of the `dashboard` reporter. */
  dashboard?: {
    /** The project's name, such as `github.com/owner/name`. Default: detected from the CI service. */
    project?: string | null;
    /** The branch or tag. Default: detected from the CI service. */
    version?: string | null;
    /** The part of the project that the report describes. */
    module?: string | null;
    /** `mutationScore` uploads the score alone. */
    reportType?: 'full' | 'mutationScore';
    /** The URL of the dashboard's API. */
    baseUrl?: string;
  };
  /** Test only the mutants on the lines that this unified diff adds or changes. */
  diff?: string | null;
  /** Continue after a failing test, so that `killedBy` lists every test that fails. This disables hot runs. */
  disableBail?: boolean;
  /** Prevent type errors from failing ts-jest, ts-node and compilers that a command starts. A glob limits the files that get `// @ts-nocheck`. */
  disableTypeChecks?: boolean | string;
  /** Stop after the baseline, which is the run of the unmutated tests. */
  dryRunOnly?: boolean;
  /** Abort the baseline when no test has finished for this many minutes. */
  dryRunTimeoutMinutes?: number;
  /** Options of the `event-recorder` reporter. */
  eventReporter?: {
    /** Where the `event-recorder` reporter writes its files. */
    baseDir?: string;
  };
  /** The lowest level of the messages to write to `stryker.log`. */
  fileLogLevel?: 'trace' | 'debug' | 'info' | 'warn' | 'error' | 'fatal' | 'off';
  /** With `incremental`, test every mutant in scope again. */
  force?: boolean;
  /** Options of the `html` reporter. */
  htmlReporter?: {
    /** Where the `html` reporter writes its page. */
    fileName?: string;
  };
  /** Calls whose mutants are reported as Ignored, with those of their arguments, such as `console.*`. */
  ignoreCalls?: string[];
  /** Files to exclude from the sandbox and from `mutate`. `/` anchors a pattern, `!` negates it, and the last match applies. */
  ignorePatterns?: string[];
  /** `angular`, or the names of Ignore plugins. */
  ignorers?: string[];
  /** Report mutants that run only while modules load as Ignored. */
  ignoreStatic?: boolean;
  /** Reuse the stored verdicts that are still valid, and write `incrementalFile`. */
  incremental?: boolean;
  /** A report with the data that `incremental` needs, for environments that do not keep the store. */
  incrementalFile?: string;
  /** Instrument the project's own files instead of a copy, and restore them afterwards. */
  inPlace?: boolean;
  /** The path of Jasmine's config file. */
  jasmineConfigFile?: string | null;
  /** Options of the `jest` runner. */
  jest?: {
    /** `create-react-app` takes the config from `react-scripts`. */
    projectType?: 'custom' | 'create-react-app';
    /** The path of Jest's config file. */
    configFile?: string | null;
    /** Settings that override Jest's config. */
    config?: { [key: string]: any } | null;
    /** Has no effect: tests are selected by their coverage. */
    enableFindRelatedTests?: boolean;
  };
  /** Options of the `json` reporter. */
  jsonReporter?: {
    /** Where the `json` reporter writes its report. */
    fileName?: string;
  };
  /** Options of the `karma` runner. */
  karma?: {
    /** `angular-cli` runs Karma through `ng test`. */
    projectType?: 'custom' | 'angular-cli';
    /** The path of Karma's config file. */
    configFile?: string | null;
    /** Settings that override Karma's config. */
    config?: { [key: string]: any } | null;
    /** `testArguments` contains the flags of `ng test`. */
    ngConfig?: { [key: string]: any };
  };
  /** The lowest level of the messages to print. `debug` shows each test file's isolation level and each step of each mutant. */
  logLevel?: 'trace' | 'debug' | 'info' | 'warn' | 'error' | 'fatal' | 'off';
  /** Stop when this run has found this many mutants with the status Survived. */
  maxAlive?: number | null;
  /** Stop after this duration, such as `10m` or `1 hour 30 minutes`. */
  maxRuntime?: string | null;
  /** Replace a worker after this many mutants. With 0, only a worker that has grown by 450 MB is replaced. */
  maxTestRunnerReuse?: number;
  /** A JSON file whose `file-prio` lists the files to test first. */
  metadata?: string | null;
  /** Mocha's options, by their names in `.mocharc`. */
  mochaOptions?: { [key: string]: any };
  /** Test only these mutants again, and show the tests' output. Each is an id, or `file:line` for all that begin there. */
  mutant?: string | string[] | null;
  /** What to mutate: files, directories, globs, `!` globs to exclude, and ranges such as `src/a.js:10-20`. Default: the sources in `src` and `lib`, without tests. */
  mutate?: string[];
  /** Which mutants to generate. */
  mutator?: {
    /** Names of mutators whose mutants are reported as Ignored. */
    excludedMutations?: string[];
    /** Has no effect: the parser accepts all standard syntax, JSX and decorators. */
    plugins?: unknown[] | null;
    /** Has no effect: the parser accepts both kinds of decorator. */
    legacyDecorators?: boolean;
  };
  /** Test only the mutants of these mutators. */
  mutators?: string[];
  /** Plugins written for StrykerJS: package names, paths, or patterns with `*`. */
  plugins?: string[];
  /** Any of `clear-text`, `progress`, `progress-append-only`, `dots`, `json`, `html`, `markdown`, `sarif`, `github`, `dashboard` and `event-recorder`, or the names of Reporter plugins. */
  reporters?: string[];
  /** With `incremental`, also test this many of the oldest verdicts again, or a percentage such as `10%`. */
  retestOldest?: number | `${number}%` | null;
  /** Test one part of the mutants, such as `2/4`. `hotmut merge` merges the parts. */
  shard?: `${number}/${number}` | null;
  /** Test only the mutants on lines changed since the merge base with this git ref, and those that changed tests cover. */
  since?: string | null;
  /** Link `node_modules` into the sandbox. */
  symlinkNodeModules?: boolean;
  /** Options of the `tap` runner. */
  tap?: {
    /** Globs of the test files. Default: scripts in `test`, `tests`, `__test__` and `__tests__`, or named `*.test`, `*.tests` or `*.spec`. */
    testFiles?: string[];
    /** Node's arguments for each test file. `{{testFile}}` is replaced by the file's path. */
    nodeArgs?: string[];
    /** `false` runs the rest of a file after a failure, as `disableBail` does. */
    forceBail?: boolean;
  };
  /** StrykerJS's working directory, which is excluded from the sandbox. */
  tempDirName?: string;
  /** Globs that limit the test files. */
  testFiles?: string[];
  /** One of `vitest`, `jest`, `mocha`, `jasmine`, `cucumber`, `karma`, `node`, `tap` and `command`, or the name of a TestRunner plugin. Default: detected from `package.json`. */
  testRunner?: string | null;
  /** Flags for the Node processes that run the tests. */
  testRunnerNodeArgs?: string[];
  /** The scores that color the report, and the one below which the run fails. */
  thresholds?: {
    /** Scores at or above this are green. */
    high?: number;
    /** Scores below this are red. */
    low?: number;
    /** A score below this makes the exit code 1. */
    break?: number | null;
  };
  /** A mutant's timeout is this factor times the tests' baseline duration, plus `timeoutMS`. */
  timeoutFactor?: number;
  /** The fixed part of a mutant's timeout, in milliseconds. */
  timeoutMS?: number;
  /** Show the time spent on each activity, and the slowest test groups and mutants. */
  timings?: boolean;
  /** The config file of the `typescript` checker. */
  tsconfigFile?: string;
  /** Options of the `typescript` checker. */
  typescriptChecker?: {
    /** Has no effect: every result is exact. */
    prioritizePerformanceOverAccuracy?: boolean;
    /** Use `@typescript/native-preview`. */
    experimentalNativePreview?: boolean;
    /** The name of the compiler's package, or its alias. */
    typescriptModule?: string;
  };
  /** Options of the `vitest` runner. */
  vitest?: {
    /** The path of Vitest's config file. */
    configFile?: string | null;
    /** The directory to search for tests. */
    dir?: string | null;
    /** Has no effect: tests are selected by their coverage. */
    related?: boolean;
    /** Has no effect: tests run in processes, which can be terminated individually. */
    pool?: string | null;
  };
  /** `false`, or an object with `unknownOptions`, `unserializableOptions` or `slow` set to `false`, silences warnings. */
  warnings?: boolean | { [key: string]: boolean };
}
