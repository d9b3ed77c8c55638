// Mutants that loop or wait forever, and timer waits that are skipped. See support/behaviors.js for the format.

exports.infiniteLoops = {
  title: 'stops infinite loops, also through catch and await, and infinite recursion, but not a slower mutant',
  name: 'loops',
  source: `export function sum(n) { let total = 0; for (let i = 0; i < n; i++) total += i; return total; }
    export function retry(n) { for (;;) { try { while (n > 0) n--; return n; } catch { continue; } } }
    export async function drain(n) { while (n > 0) { await null; n -= 1; } return n; }
    export function descend(n) { return n === 0 ? 0 : descend(n - 1); }
    export function fib(n, memo) { if (n < 2) return n;
      if (memo.has(n)) return memo.get(n);
      memo.set(n, fib(n - 1, memo) + fib(n - 2, memo)); return memo.get(n); }`,
  tests: `test('sum', () => assert.equal(lib.sum(4), 6));
    test('retry', () => assert.equal(lib.retry(2), 0));
    test('drain', async () => assert.equal(await lib.drain(2), 0));
    test('descend', () => assert.equal(lib.descend(2), 0));
    test('fib', () => assert.equal(lib.fib(24, new Map()), 46368));`,
  mutate: ['i++', 'n--', 'n -= 1', 'n - 1', 'memo.has(n)'],
  supportsBrowser: true,
  expected: [
    ['sum', 'i--', 'Timeout'],
    ['retry', 'n++', 'Timeout'],
    ['drain', 'n += 1', 'Timeout'],
    ['descend', 'n + 1', 'Killed'],
    ['memo.has', 'false', 'Survived'],
  ],
};

exports.loopInTest = {
  title: 'stops a loop in a test by counting its calls of mutated code',
  name: 'queue',
  source: 'export function dequeue(queue) { queue.pop(); }',
  tests: "test('empties a queue', () => { const queue = [1, 2]; while (queue.length > 0) lib.dequeue(queue); });",
  mutate: ['queue.pop();'],
  supportsBrowser: true,
  // A Timeout by the time limit would be confirmed in a fresh process.
  expected: [['pop', ';', 'Timeout', 'hot']],
};

exports.stalledTest = {
  title: 'fails a stalled test immediately',
  name: 'stall',
  source: 'export function defer(callback) { setTimeout(callback, 1); }',
  tests: "test('awaits a callback', () => new Promise((resolve) => lib.defer(resolve)));",
  mutate: ['setTimeout(callback, 1);'],
  needsTestTimeout: true,
  expected: [['defer', ';', 'Killed', 'hot']],
};

exports.unreferencedTimer = {
  title: 'does not treat a test that waits for an unreferenced timer as stalled',
  name: 'unreferenced',
  source: "export function getLabel() { return 'unchecked'; }",
  tests:
    "test('aborts', () => new Promise((resolve) => { lib.getLabel(); AbortSignal.timeout(40).onabort = resolve; }));",
  mutate: ["'unchecked'"],
  // These runners have no test timeout to keep the event loop running, so the unmutated test fails under them.
  except: ['node', 'tape'],
  needsTestTimeout: true,
  expected: [['getLabel', '""', 'Survived']],
};

exports.stalledServer = {
  title: 'fails a test immediately if its own server can never respond, but not if the server responds late',
  name: 'server',
  source: `export function respond(end) { setTimeout(end, 1); }
    export function getDelay() { return 40 - 30; }`,
  tests: `import http from 'node:http';
    import { pbkdf2 } from 'node:crypto';
    test('requests', () => new Promise((resolve) => {
      const server = http.createServer((_, response) => setTimeout(() =>
        pbkdf2('a', 'b', 20000, 8, 'sha1', () => lib.respond(() => response.end())), lib.getDelay()));
      server.listen(0, '127.0.0.1', () => http.get({ host: '127.0.0.1', port: server.address().port, agent: false },
        (response) => response.resume().on('end', () => server.close(resolve))));
    }));`,
  mutate: ['setTimeout(end, 1);', '40 - 30'],
  except: ['mocha with ESM', 'jasmine', 'tape', 'cucumber'],
  needsTestTimeout: true,
  expected: [
    ['respond(end)', ';', 'Killed', 'hot'],
    ['getDelay', '40 + 30', 'Survived'],
  ],
};

exports.skippedWaits = {
  title: 'keeps timers in order and all clocks consistent when it skips a wait',
  name: 'waits',
  source: `export function getDelay(ms) { return ms * 2; }
    export function isLate(ms) { return ms > 100; }`,
  tests: `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const readClocks = () => [Date.now(), +new Date(), performance.now(), Number(process.hrtime.bigint()) / 1e6, process.hrtime()[0] * 1e3 + process.hrtime()[1] / 1e6, process.uptime() * 1e3];
    test('waits', async () => {
      const [startTimes, order] = [readClocks(), []];
      const timer = setInterval(() => { order.push('tick'); clearInterval(timer); }, 200);
      await Promise.all([sleep(lib.getDelay(150)).then(() => order.push('long')), sleep(100).then(() => order.push('short'))]);
      clearInterval(timer);
      assert.deepEqual(order, ['short', 'tick', 'long']);
      readClocks().forEach((time, index) => assert.ok(lib.isLate(time - startTimes[index])));
      assert.ok(new Date().constructor === Date);
    });`,
  mutate: ['ms * 2', 'ms > 100'],
  expected: [
    ['getDelay', 'ms / 2', 'Killed', 'hot'],
    ['isLate', 'ms <= 100', 'Killed', 'hot'],
    ['isLate', 'true', 'Survived'],
  ],
};
