// The HTML report, in a real browser.
const assert = require('node:assert/strict');
const path = require('node:path');
const { after, before, describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');
const { CHROME_PATH, NEEDS_BROWSER } = require('../support/browser.js');
const { EXAMPLE_FILES, createExample } = require('../support/example.js');
const { runHotmut, writeFiles } = require('../support/project.js');

const INJECTED_SCRIPT = '</script><script>window.wasRun = 1</script><!--';
const SECTION_NAMES = [
  'summary',
  'alive',
  'killed',
  'diff',
  'tc_stat',
  'tc_killed_no_mutants',
  'tc_unique',
  'tc_full_overlap',
  'tc_min_set',
  'trend',
];

describe('the HTML report', NEEDS_BROWSER, () => {
  let browser, directory;
  before(async () => {
    directory = createExample({ 'src/math.js': `${EXAMPLE_FILES['src/math.js']}// ${INJECTED_SCRIPT}` });
    assert.equal((await runHotmut(directory)).code, 0);
    browser = await chromium.launch({ executablePath: CHROME_PATH });
  });
  after(() => browser?.close());

  /** `assertNoErrors` asserts that the page has thrown no error, sent no request and run no injected script. */
  async function openReport(options) {
    const page = await browser.newPage(options);
    const errors = [];
    page
      .on('pageerror', (error) => errors.push(error.message))
      .on('request', (request) => request.url().startsWith('http') && errors.push(request.url()));
    await page.goto(pathToFileURL(path.join(directory, 'reports/mutation/mutation.html')).href);
    return {
      page,
      assertNoErrors: async () => assert.deepEqual([errors, await page.evaluate('window.wasRun')], [[], undefined]),
    };
  }

  test('opens offline, shows the score and the source, and runs no script from the source', async () => {
    const { page, assertNoErrors } = await openReport();
    await page.getByText('71.43').first().waitFor();
    await page.getByRole('link', { name: 'math.js' }).first().click();
    await page.getByText('window.wasRun = 1</script>').last().waitFor();
    await assertNoErrors();
  });

  test('shows the sections and the chart, with sufficient contrast in the light and dark color schemes', async () => {
    writeFiles(directory, {
      'test/more.js': `it('${INJECTED_SCRIPT}', () => require('node:assert').ok(require('../src/math').isAdult(18)));`,
    });
    await runHotmut(directory, ['--incremental', '--disableBail']);
    await runHotmut(directory, ['report', '--style', 'html', '--section', SECTION_NAMES.join()]);
    for (const colorScheme of ['light', 'dark']) {
      const { page, assertNoErrors } = await openReport({ colorScheme });
      await page.getByRole('link', { name: 'math.js' }).first().waitFor();
      assert.equal(await page.locator('#sections h2').count(), SECTION_NAMES.length);
      const ranking = page.locator('details', { hasText: 'Tests by kills' });
      assert.deepEqual(await ranking.locator('tbody tr').first().locator('td').allTextContents(), [
        '4',
        '1',
        '5',
        'test/more.js',
        INJECTED_SCRIPT,
      ]);
      const points = page.getByRole('img', { name: 'from 71.43% to 85.71%' }).locator('circle');
      const [first, second] = await Promise.all((await points.all()).map((point) => point.boundingBox()));
      assert.ok(second.x > first.x && second.y < first.y);
      const getRedChannel = (selector, property) =>
        page
          .locator(selector)
          .first()
          .evaluate((element, name) => Number(/\d+/.exec(getComputedStyle(element)[name])), property);
      const [text, background] = [
        await getRedChannel('#sections td', 'color'),
        await getRedChannel('body', 'backgroundColor'),
      ];
      assert.ok((colorScheme === 'dark' ? text - background : background - text) > 150, `${text} on ${background}`);
      await assertNoErrors();
    }
  });
});
