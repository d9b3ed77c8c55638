// The ES module to which the project's `import … from 'node:test'` is redirected.
import { recorder } from './recorder.js';

export default recorder;
export const { test, it, describe, suite, skip, todo, only } = recorder;
export const { before, after, beforeEach, afterEach } = recorder;
export const { mock, snapshot, assert, run } = recorder;
