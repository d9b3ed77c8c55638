// No test orders exactly 50, so hotmut reports that `>=` could be `>`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { shippingCost, total } from '../src/shipping.js';

test('adds up the items', () => {
  assert.equal(total([{ price: 4, quantity: 3 }]), 12);
});

test('a small order pays for shipping', () => {
  assert.equal(shippingCost([{ price: 10, quantity: 1 }]), 5);
});

test('a large order ships free', () => {
  assert.equal(shippingCost([{ price: 40, quantity: 2 }]), 0);
});
