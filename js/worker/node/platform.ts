// Provides core's platform services in Node, as a side effect of being imported.
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters, types } from 'node:util';
import v8 from 'node:v8';
import { setPlatform } from '../core/platform.js';
import { runDirectory } from './setup.js';

const { readFileSync } = fs;
const { getHeapSpaceStatistics } = v8;
const { cpuUsage } = process;
const { compare } = Buffer;
const { parse } = JSON;

setPlatform({
  types,
  getTimeMs: performance.now.bind(performance),
  getCpuTimeMs: () => cpuUsage().user / 1e3,
  getRetainedBytes() {
    const oldSpaces = getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith('new_'));
    return oldSpaces.reduce((sum, space) => sum + space.space_used_size, 0);
  },
  areBytesEqual: (left, right) => compare(left, right) === 0,
  readLoopLimits: () => parse(readFileSync(path.join(runDirectory, 'loop-limits.json'), 'utf8')),
  sanitizeText: (text, maxLength) => Buffer.from(stripVTControlCharacters(text).slice(0, maxLength)).toString(),
});
