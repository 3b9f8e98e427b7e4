import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from './total.js';

test('adds the prices', () => assert.equal(total([2, 3]), 5));
