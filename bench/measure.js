// Measures one command on an otherwise idle machine.
const { execFile, spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const CACHES = ['.hotmut', '.angular', '.stryker-tmp', 'reports', 'node_modules/.cache', 'node_modules/.vite'];
const SAMPLE_MS = 500;

/** Workers are killed and not waited for, so their CPU time appears only in the machine's total. */
const getBusySeconds = () => os.cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0) / 1000;

/** Returns the resident megabytes of a process and of each of its descendants. */
function listResidentSizes(listing, rootPid) {
  const rows = listing
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const listSubtreeSizes = (pid) => [
    rows.find((row) => row[0] === pid)?.[2] ?? 0,
    ...rows.filter((row) => row[1] === pid).flatMap((row) => listSubtreeSizes(row[0])),
  ];
  return listSubtreeSizes(rootPid).map((kilobytes) => kilobytes / 1024);
}

/** Returns wall and CPU seconds, and the peak megabytes of the process tree, its largest process and its root. */
function measureCommand(command, args, options) {
  const [startTime, busyBefore] = [performance.now(), getBusySeconds()];
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr = (stderr + chunk).slice(-4000)));
  const peaks = { memory: 0, largest: 0, main: 0 };
  const sampler = setInterval(() => {
    execFile('ps', ['-A', '-o', 'pid=,ppid=,rss='], (_, listing) => {
      const sizes = listResidentSizes(listing, child.pid);
      peaks.memory = Math.max(
        peaks.memory,
        sizes.reduce((a, b) => a + b),
      );
      peaks.main = Math.max(peaks.main, sizes[0]);
      peaks.largest = Math.max(peaks.largest, ...sizes);
    });
  }, SAMPLE_MS);
  return new Promise((resolve, reject) => {
    child.on('exit', (code) => {
      clearInterval(sampler);
      if (code === 0)
        resolve({ wall: (performance.now() - startTime) / 1000, cpu: getBusySeconds() - busyBefore, ...peaks });
      else reject(new Error(`${args.join(' ')} exited with ${code} in ${options.cwd}\n${stderr}`));
    });
  });
}

/** Measures a mutation run with no caches, and also returns its report. */
async function runCold(directory, program, args = []) {
  for (const cache of CACHES) fs.rmSync(path.join(directory, cache), { recursive: true, force: true });
  // Jest's cache and hotmut's sandbox are in the temporary directory.
  const TMPDIR = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-'));
  const cost = await measureCommand(process.execPath, [program, 'run', '--reporters', 'json', ...args], {
    cwd: directory,
    env: { ...process.env, TMPDIR },
  });
  fs.rmSync(TMPDIR, { recursive: true, force: true });
  return {
    ...cost,
    report: JSON.parse(fs.readFileSync(path.join(directory, 'reports/mutation/mutation.json'), 'utf8')),
  };
}

const measureNode = (args, cwd) => measureCommand(process.execPath, args, { cwd });

/** Returns the median of five wall times. */
async function measureMedian(run) {
  const times = [];
  while (times.length < 5) times.push((await run()).wall);
  return times.sort((a, b) => a - b)[2];
}

module.exports = { measureCommand, measureMedian, measureNode, runCold };
