const assert = require('node:assert/strict');
const { test } = require('node:test');
const vm = require('node:vm');
const { requireWorker } = require('./worker.js');

const HOUR_MS = 3_600_000;
let sharedClock;

/** A clock patches the process permanently, so the tests share one. */
function getResetClock() {
  sharedClock ??= new (requireWorker('node/event-loop/clock').Clock)();
  sharedClock.resetDate();
  return sharedClock;
}

/** Rounding removes the real time that elapses during a test. */
const toHours = (ms) => Math.round(ms / HOUR_MS) + 0;

function createTimer(t, ms, callback = () => {}) {
  const timer = setTimeout(callback, ms);
  t.after(() => clearTimeout(timer));
  return timer;
}

test('a skip advances every clock, and resetDate resets only the date', (t) => {
  const clock = getResetClock();
  const realm = vm.runInNewContext('globalThis');
  for (let count = 0; count < 2; count++) clock.patchRealm(realm);
  const toMs = ([seconds, nanoseconds]) => seconds * 1e3 + nanoseconds / 1e6;
  const start = process.hrtime();
  const readDates = () => [Date, realm.Date].flatMap((DateClass) => [DateClass.now(), new DateClass().getTime()]);
  const readUptimes = () => [performance.now(), process.uptime() * 1e3, Number(process.hrtime.bigint()) / 1e6];
  const readClocks = () => [...readDates(), ...readUptimes(), toMs(process.hrtime()), toMs(process.hrtime(start))];
  const before = readClocks();
  const getAdvancedHours = () => readClocks().map((ms, index) => toHours(ms - before[index]));
  clock.skipToFirstTimer([createTimer(t, 2 * HOUR_MS)], Infinity);
  assert.deepEqual(getAdvancedHours(), [2, 2, 2, 2, 2, 2, 2, 2, 2]);
  assert.deepEqual([new Date(5).getTime(), new Date().constructor === Date], [5, true]);
  const elapsed = process.hrtime(process.hrtime());
  assert.ok(toHours(toMs(elapsed)) === 0 && elapsed[1] >= 0 && elapsed[1] < 1e9);
  clock.resetDate();
  assert.deepEqual(getAdvancedHours(), [0, 0, 0, 0, 2, 2, 2, 2, 2]);
});

test('a skip fires the first timer and shortens the others by the same time', async (t) => {
  const clock = getResetClock();
  const laterTimer = createTimer(t, 5 * HOUR_MS);
  const getRemainingHours = () =>
    toHours(clock.getDueTime(laterTimer) - requireWorker('node/event-loop/handles').createClearedTimer()._idleStart);
  assert.equal(getRemainingHours(), 5);
  for (const expected of [3, 1]) {
    await new Promise((resolve) =>
      clock.skipToFirstTimer([laterTimer, createTimer(t, 2 * HOUR_MS, resolve)], Infinity),
    );
    assert.equal(getRemainingHours(), expected);
  }
  assert.equal(toHours(clock.skippedMs), 4);
});

test('a skip ends just before the timer is due, and never after', (t) => {
  const clock = getResetClock();
  clock.skipToFirstTimer([createTimer(t, HOUR_MS)], Infinity);
  assert.ok(toHours(clock.skippedMs) === 1 && clock.skippedMs < HOUR_MS);
  const [seconds, nanoseconds] = process.hrtime([0, 999_999_999]);
  assert.ok(BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds) + 999_999_999n <= process.hrtime.bigint());
});

test('a timer that is refreshed right after a skip waits its full duration again', (t) => {
  const [clock, laterTimer] = [getResetClock(), createTimer(t, 5 * HOUR_MS)];
  clock.skipToFirstTimer([laterTimer, createTimer(t, 2 * HOUR_MS)], Infinity);
  const { _idleStart } = laterTimer;
  assert.equal(clock.getDueTime(Object.assign(laterTimer.refresh(), { _idleStart })), _idleStart + 5 * HOUR_MS);
});

test('does not skip beyond the limit, or for a timer that is due', (t) => {
  const clock = getResetClock();
  clock.skipToFirstTimer([Object.assign(createTimer(t, 1), { _idleStart: -HOUR_MS })], Infinity);
  assert.equal(clock.skippedMs, 0);
  for (let count = 0; count < 2; count++) clock.skipToFirstTimer([createTimer(t, 2 * HOUR_MS)], 3 * HOUR_MS);
  assert.equal(toHours(clock.skippedMs), 2);
});

test("does not patch a runner's fake Date", () => {
  const fake = { clock: {}, now: () => 0 };
  const realm = { Date: fake };
  getResetClock().patchRealm(realm);
  assert.equal(realm.Date, fake);
});
