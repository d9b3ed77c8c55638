// Seeded pseudorandom choices for the property tests.

/** The additional seeds of a longer search: `HOTMUT_TEST_SEEDS=50 npm run test:e2e -- <test file>`. */
const EXTRA_SEEDS = Array.from({ length: Number(process.env.HOTMUT_TEST_SEEDS ?? 0) }, (_, index) => 100 + index);

function createRandom(seed) {
  let state = seed * 2654435761;
  /** Returns an integer from 0 to `limit - 1`. */
  function nextInteger(limit) {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  }
  return { nextInteger, choose: (...choices) => choices[nextInteger(choices.length)] };
}

module.exports = { EXTRA_SEEDS, createRandom };
