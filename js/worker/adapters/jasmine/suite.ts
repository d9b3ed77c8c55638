// Runs a selection of Jasmine's loaded specs in declaration order, in Node or in a browser.
import type { TestInfo } from '../../../generated/protocol.js';
import { type Internal, observeMethod } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';

/** Jasmine's internal array of the children of `suite`. The public getter returns a copy that it makes with `map`. */
function getInternalChildren(suite: Internal, { Array: { prototype } }: Internal): Internal[] {
  const { map } = prototype;
  let internalChildren: Internal[] | undefined;
  observeMethod(prototype, 'map', (array) => (internalChildren ??= array));
  const { children } = suite;
  prototype.map = map;
  return internalChildren ?? children;
}

const listSpecs = (node: Internal): Internal[] => node.children?.flatMap(listSpecs) ?? [node];

export class JasmineSuite {
  #testIndexes = new Map<string, number>();
  #currentRun!: TestRun;
  #rootChildren: Internal[] = [];
  /** The contents of each array of children before it was first pruned. */
  #declaredChildren = new WeakMap<Internal[], Internal[]>();

  /** The caller must pass this to `env.addReporter`. */
  readonly reporter = {
    specStarted: ({ id }: Internal): void => {
      const testIndex = this.#testIndexes.get(id)!;
      if (this.#currentRun.includes(testIndex)) this.#currentRun.startTest(testIndex);
    },
    specDone: ({ id, status, failedExpectations }: Internal): void => {
      const [run, testIndex] = [this.#currentRun, this.#testIndexes.get(id)!];
      if (status === 'failed')
        run.recordFailure(failedExpectations[0]?.message ?? 'The spec has no expectations.', testIndex);
      if (status !== 'excluded' || run.includes(testIndex))
        run.endTest(testIndex, !['passed', 'failed'].includes(status));
      if (run.shouldStop) this.env.configure({ stopOnSpecFailure: true });
    },
    suiteDone: ({ failedExpectations = [] }: Internal): void => {
      if (failedExpectations.length > 0) this.#currentRun.recordFailure(failedExpectations[0].message);
    },
    jasmineDone: (result: Internal): void => this.reporter.suiteDone(result),
  };

  /** Call before any spec is declared. `realm` is the global object in which Jasmine was evaluated. */
  constructor(
    private env: Internal,
    private realm: object,
  ) {
    env.configure({ autoCleanClosures: false });
    env.beforeEach(() => this.#currentRun.throwInjectedFailure());
  }

  /** Indexes and lists the loaded specs. `getFile` returns the file that declares a child of the root suite. */
  collectTests(getFile: (child: Internal, childIndex: number) => string | undefined): TestInfo[] {
    this.#rootChildren = getInternalChildren(this.env.topSuite(), this.realm);
    const specs = this.#rootChildren.flatMap((child, childIndex) => {
      const file = getFile(child, childIndex);
      return listSpecs(child).map((spec) => ({ spec, file }));
    });
    this.#testIndexes = new Map(specs.map(({ spec }, index) => [spec.id, index]));
    return specs.map(({ spec, file }) => ({ name: spec.getFullName(), file, skipped: false }));
  }

  async run(run: TestRun): Promise<void> {
    this.#currentRun = run;
    // Jasmine 4 reads this option when a suite starts, so setting it in `specDone` is not sufficient.
    const stopOnSpecFailure = run.request.bail && run.request.flakyTests.length === 0;
    this.env.configure({ random: false, stopOnSpecFailure });
    this.#pruneChildren(this.#rootChildren, run);
    const specs = run.includesAllTests ? undefined : [...this.#testIndexes].filter(([, index]) => run.includes(index));
    await this.env.execute(specs?.map(([id]) => id));
  }

  /** Removes the specs that `run` excludes, which Jasmine would still visit and report. Returns whether any remain. */
  #pruneChildren(children: Internal[], run: TestRun): boolean {
    if (!this.#declaredChildren.has(children)) this.#declaredChildren.set(children, [...children]);
    const isSelected = ({ id, children: nested }: Internal): boolean =>
      nested ? this.#pruneChildren(nested, run) || run.includesAllTests : run.includes(this.#testIndexes.get(id)!);
    children.splice(0, Infinity, ...this.#declaredChildren.get(children)!.filter(isSelected));
    return children.length > 0;
  }
}
