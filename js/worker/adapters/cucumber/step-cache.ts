// Caches Cucumber's matching of steps to step definitions, which takes longer than most scenarios.
import { type Internal, patchMethod } from '../../core/patch.js';
import { requireCucumber } from './config.js';

const { stringify } = JSON;

/** `TreeRegexp.match` runs each time that a step does, and uses a slow polyfill for the indexes of capture groups. */
function cacheCaptureGroups(treeRegexpPrototype: Internal): void {
  const { match } = treeRegexpPrototype;
  const groups = new Map<string, unknown>();
  treeRegexpPrototype.match = function (this: { regexp: RegExp }, text: string): unknown {
    const { regexp } = this;
    // The result of such a pattern depends on its `lastIndex`.
    if (regexp.global || regexp.sticky) return match.call(this, text);
    return regexp.test(text) ? groups.getOrInsertComputed(`${regexp} ${text}`, () => match.call(this, text)) : null;
  };
}

export class StepCache {
  /** The steps and hooks of each scenario, as definition ids. */
  #testCases: unknown;
  /** The serialized definitions from which `#testCases` was computed. */
  #cacheKey?: string;
  #cachesCaptureGroups = false;

  constructor() {
    const assembler = requireCucumber('assemble/assemble_test_cases.js', 'runtime/assemble_test_cases.js');
    patchMethod(assembler, 'assembleTestCases', (assemble, _, args) => (this.#testCases ??= assemble(...args)));
  }

  /** Takes the support code library of a new load, and invalidates the cache if its definitions have changed. */
  setLibrary({ stepDefinitions, beforeTestCaseHookDefinitions, afterTestCaseHookDefinitions }: Internal): void {
    const cacheKey = stringify([
      stepDefinitions.map(({ id, expression }: Internal) => `${id} ${expression.regexp}`),
      beforeTestCaseHookDefinitions.map(({ id, tagExpression }: Internal) => [id, tagExpression]),
      afterTestCaseHookDefinitions.map(({ id, tagExpression }: Internal) => [id, tagExpression]),
    ]);
    if (cacheKey !== this.#cacheKey) [this.#cacheKey, this.#testCases] = [cacheKey, undefined];
    const treeRegexp = stepDefinitions[0]?.expression.treeRegexp;
    if (treeRegexp === undefined || this.#cachesCaptureGroups) return;
    this.#cachesCaptureGroups = true;
    cacheCaptureGroups(Object.getPrototypeOf(treeRegexp));
  }
}
