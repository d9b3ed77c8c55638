// The reporter that counts the passed tests of Mocha or Jasmine, and prints the failed ones.
import path from 'node:path';
import type { Internal } from '../core/patch.js';
import { logRecord } from './settings.js';

export = class {
  #passedCount = 0;

  constructor(mochaRunner?: Internal) {
    mochaRunner?.on('pass', () => this.#passedCount++);
    mochaRunner?.on('fail', (test: Internal, error: Error) =>
      console.error(`${path.relative('.', test.file ?? '.')}: ${test.fullTitle()}\n${error?.stack}`),
    );
    mochaRunner?.on('end', () => this.jasmineDone());
  }

  specDone({ status, fullName, failedExpectations }: Internal): void {
    this.#passedCount += Number(status === 'passed');
    for (const { message } of failedExpectations) console.error(`${fullName}\n${message}`);
  }

  jasmineDone(): void {
    logRecord({ passedTests: this.#passedCount });
  }
};
