// The terminal's summary, and the styles for pull requests, on a branch whose code and test names contain markup.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { before, describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const {
  commitAll,
  createExternalPath,
  createProject,
  readFile,
  readReport,
  resolveInPackageSet,
  runGit,
  runHotmut,
  writeFiles,
} = require('../support/project.js');

const requireTool = createRequire(resolveInPackageSet('reporters', 'package.json'));
const MARKUP = '``` @octocat #1 <img src=x> [a](b) \\\\| || **c** 5%0A ::error::';
const SOURCE_PATH = 'src/prix é, net.js';
const BASE_SOURCE = `exports.add = (a, b) => a + b;
exports.isAdult = (age) => age >= 18;
exports.unused = function (n) {
  if (n < 0 || n > 9) return n * 2;
  return n === 1 ? -n : n % 2;
};
`;
const BRANCH_SOURCE = `exports.greet = () => '${MARKUP}';\n${BASE_SOURCE.replace('a + b', 'b + a')}`;
const createTests = (extraTests = '') => `const assert = require('node:assert'), lib = require('../${SOURCE_PATH}');
  it('${MARKUP}', () => assert.equal(lib.add(2, 3), 5));
  it('is adult', () => assert.ok(lib.isAdult(30)));${extraTests}`;
/** Unset, as the tests may themselves run on GitHub. */
const ENV = { GITHUB_BASE_REF: '', GITHUB_STEP_SUMMARY: '' };

function isValidSarif(log) {
  const requireSarifDependency = createRequire(requireTool.resolve('@microsoft/jest-sarif'));
  const ajv = new (requireSarifDependency('ajv'))({ schemaId: 'id', meta: false, format: 'full' });
  ajv.addMetaSchema(requireSarifDependency('ajv/lib/refs/json-schema-draft-04.json'));
  return ajv.validate(requireSarifDependency('./schemas/sarif-2.1.0-rtm.5.json'), log) || ajv.errorsText();
}

/** Returns the text of all code in `markdown`, and the HTML of the rest. */
async function renderMarkdown(markdown) {
  const { marked } = await import(pathToFileURL(requireTool.resolve('marked')));
  const codes = [];
  marked.walkTokens(marked.lexer(markdown), (token) => token.type.startsWith('code') && codes.push(token.text));
  return { code: codes.join(''), rest: marked.parse(markdown).replace(/<code[^]*?<\/code>/g, '') };
}

describe('on a branch', { concurrency: 2 }, () => {
  let directory, base, baseRun, branchRun, summaryFile, undetected;
  const printReport = async (args, env) =>
    (await runHotmut(directory, ['report', '--logLevel', 'off', ...args], { ...ENV, ...env })).output;

  before(async () => {
    const repository = createProject({ '.gitignore': 'node_modules\nreports' });
    directory = path.join(repository, 'app');
    writeFiles(directory, {
      'package.json': { scripts: { test: 'mocha' } },
      [SOURCE_PATH]: BASE_SOURCE,
      'test/lib.js': createTests(),
    });
    commitAll(repository);
    base = runGit(repository, 'rev-parse', '--short=7', 'HEAD').trim();
    runGit(repository, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
    baseRun = await runHotmut(directory, ['--incremental', '--reporters', 'clear-text,markdown'], ENV);
    baseRun.comment = readFile(directory, 'reports/mutation/mutation.md');
    // A run with uncommitted changes must not be used as the base branchRun.
    writeFiles(directory, { [SOURCE_PATH]: BRANCH_SOURCE });
    await runHotmut(directory, ['--incremental'], ENV);
    runGit(repository, 'checkout', '-qb', 'topic');
    writeFiles(directory, {
      'test/lib.js': createTests("it('greets', () => assert.notEqual(lib.greet(), undefined));"),
    });
    commitAll(repository);
    summaryFile = createExternalPath();
    fs.writeFileSync(summaryFile, 'Earlier');
    const env = { GITHUB_BASE_REF: 'main', GITHUB_STEP_SUMMARY: summaryFile };
    branchRun = await runHotmut(
      directory,
      ['--incremental', '--disableBail', '--reporters', 'json,markdown,sarif,github'],
      env,
    );
    assert.equal(branchRun.code, 0, branchRun.output);
    const { mutants } = readReport(directory);
    undetected = mutants.filter((mutant) => ['Survived', 'NoCoverage'].includes(mutant.status));
  });

  test('the terminal shows the most useful undetected mutants by function, unless the options request all', async () => {
    const countListed = (output) => output.match(/\[(Survived|NoCoverage)\]/g)?.length;
    assert.match(baseRun.output, /3 most useful of 18 undetected mutants.*\n\nisAdult\(\) in src[^]*\nunused\(\) in /);
    assert.match(baseRun.output, /hotmut explain <id>.*\nhotmut report --section alive/);
    assert.ok(countListed(baseRun.output) === 3 && !baseRun.output.includes('Tests ran'));
    const printWithOptions = (clearTextReporter) => {
      const file = `${createExternalPath()}.json`;
      fs.writeFileSync(file, JSON.stringify({ clearTextReporter }));
      return printReport([file]);
    };
    const all = await printWithOptions({ reportMutants: true, reportTests: false });
    assert.deepEqual(
      [countListed(all), /Tests ran:\n {4}is adult/.test(all), /All tests/.test(all)],
      [undetected.length, true, false],
    );
    assert.match(
      await printWithOptions({ maxTestsToLog: 1, allowEmojis: true }),
      /most useful[^]*👽[^]*Tests ran:\n +is adult/,
    );
    assert.equal(countListed(await printWithOptions({ reportMutants: false })), undefined);
  });

  test('the comment shows the score change and the new undetected mutants only if there is a base run', async () => {
    assert.doesNotMatch(baseRun.comment, /points|unchanged|newly undetected mutant/);
    const comment = readFile(directory, 'reports/mutation/mutation.md');
    const [baseScore, branchScore] = [baseRun.comment, comment].map((text) => Number(/score: ([\d.]+)%/.exec(text)[1]));
    const [, points, commit] = /\*\*([-+][\d.]+)\*\* points since the run of `(\w+)`/.exec(comment);
    assert.ok(commit === base && Math.abs(branchScore - baseScore - points) < 0.02, comment);
    assert.match(comment, /#### 1 newly undetected mutant\n\n`src\/prix é, net.js:1:23` in `greet`/);
    assert.match(comment, new RegExp(`\\b${undetected.length - 1} .*undetected`));
    assert.equal(await printReport(['--style', 'markdown'], { GITHUB_BASE_REF: 'main' }), comment);
    assert.match(
      await printReport(['--style', 'markdown']),
      /points since the run on [^]*#### 0 newly undetected mutants/,
    );
    assert.doesNotMatch(
      await printReport(['--style', 'markdown'], { GITHUB_BASE_REF: 'unknown' }),
      /points|newly undetected mutant/,
    );
    assert.match(
      await printReport(['--style', 'markdown', '--since', 'main']),
      new RegExp(
        `score: 62.50%\n\n.*8 mutants in scope. The whole project scores \\*\\*${branchScore.toFixed(2)}%.*${base}[^]*1 newly undetected mutant`,
      ),
    );
  });

  test('code and test names stay text in Markdown', async () => {
    for (const [sections, expected] of [
      [[], MARKUP],
      [['--section', 'diff', '--since', 'main'], MARKUP],
      [['--section', 'tc_stat,alive,killed'], MARKUP.replace('\\\\', '\\')],
    ]) {
      const { code, rest } = await renderMarkdown(await printReport(['--style', 'markdown', ...sections]));
      assert.ok(code.includes(expected), code);
      assert.doesNotMatch(rest, /octocat|<img|<a |<strong>c|error/);
    }
  });

  test('the diff has the mutants under its changed lines', async () => {
    const [{ file, lines }] = JSON.parse(
      await printReport(['--section', 'diff', '--since', 'main', '--style', 'json']),
    ).diff;
    assert.equal(file, SOURCE_PATH);
    assert.deepEqual(
      lines
        .slice(0, 4)
        .map((line) => [line.sign, line.number, line.text, line.mutants?.map((mutant) => mutant.status)]),
      [
        ['-', undefined, BASE_SOURCE.split('\n')[0], undefined],
        ['+', 1, BRANCH_SOURCE.split('\n')[0], ['Killed', 'Survived']],
        ['+', 2, BRANCH_SOURCE.split('\n')[1], ['Killed', 'Killed']],
        [' ', 3, BRANCH_SOURCE.split('\n')[2], []],
      ],
    );
    assert.match(await printReport(['--section', 'diff']), /--since/);
  });

  test('SARIF is valid, and has one result at the location of each undetected mutant', async () => {
    const text = readFile(directory, 'reports/mutation/mutation.sarif');
    assert.equal(await printReport(['--style', 'sarif']), text);
    const log = JSON.parse(text);
    assert.equal(isValidSarif(log), true);
    const [{ results, tool }] = log.runs;
    const described = results.map(({ ruleIndex, properties, locations: [{ physicalLocation }] }) =>
      [
        properties.id,
        tool.driver.rules[ruleIndex].id,
        decodeURIComponent(physicalLocation.artifactLocation.uri),
        ...Object.values(physicalLocation.region),
      ].join(),
    );
    const expected = undetected.map(({ id, mutatorName, location: { start, end } }) =>
      [id, mutatorName, `app/${SOURCE_PATH}`, start.line, start.column, end.line, end.column].join(),
    );
    assert.deepEqual(described.toSorted(), expected.toSorted());
    assert.equal(new Set(results.map((result) => result.partialFingerprints['mutant/v1'])).size, results.length);
    results[0].level = 'grave';
    assert.match(isValidSarif(log), /level/);
  });

  test('GitHub gets an annotation for each undetected mutant, the new one first, and the comment as its summary', async () => {
    const commands = branchRun.output.split('\n').filter((line) => line.trimStart().startsWith('::'));
    assert.equal(commands.length, undetected.length);
    assert.ok(commands.every((line) => line.startsWith('::warning file=app/src/prix é%2C net.js,line=')));
    assert.match(
      commands[0],
      /,line=1,endLine=1,col=23,endColumn=\d+,title=Survived%3A StringLiteral::.*@octocat.*hotmut explain 1/,
    );
    assert.equal(
      fs.readFileSync(summaryFile, 'utf8'),
      `Earlier\n${readFile(directory, 'reports/mutation/mutation.md')}`,
    );
    assert.equal(await printReport(['--style', 'github'], { GITHUB_BASE_REF: 'main' }), `${commands.join('\n')}\n`);
  });
});
