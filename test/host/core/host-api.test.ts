import { fetchGrant, grantContext, methods } from 'peerward/grants';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';

class Base {
  list(prefix = 'all', limit = 10) {
    return [prefix, limit];
  }
}

class Store extends Base {
  #rows = new Map();
  password = 'not for peers';

  set(key, value) {
    this.#rows.set(key, value);
  }

  async get(key) {
    if (this.#rows.has(key)) return this.#rows.get(key);
    throw Object.assign(new Error(`no ${key}`), { status: 404, code: 'MISSING', query: 'select' });
  }

  async who() {
    await new Promise((resolve) => setImmediate(resolve));
    const { context, callId, useId } = grantContext();
    return { context, callId, useId };
  }

  clear() {
    this.#rows.clear();
  }
}

test('methods and grantContext say what is wrong', () => {
  expect(() => methods(new Store(), ['sett'])).toThrow(/no method "sett".*"set"/);
  expect(() => methods(new Store(), ['password'])).toThrow('no method "password"');
  expect(() => methods(new Store(), ['constructor'])).toThrow('cannot be granted');
  expect(() => methods(new Store())).toThrow('list the names');
  expect(() => methods(undefined, ['get'])).toThrow('must be an object');
  const fetch = fetchGrant({ allow: ['https://example.com'] });
  expect(() => methods({ fetch }, ['fetch'])).toThrow('is a built-in grant');
  expect(() => grantContext()).toThrow('outside a grant');
});

describe.each(ISOLATIONS)('methods in a %s', (isolation) => {
  test.each(['json', 'structured'])("take the peer's own %s arguments", async (values) => {
    const store = new Store();
    const grants = {
      kv: methods(store, ['get', 'set', 'list']),
      ...methods(store, ['who']),
      plain: (key) => store.get(key),
    };
    const script = `
      await host.kv.set('a', { n: 1 });
      const fields = (error) => ({ ...error });
      return {
        got: await host.kv.get('a'),
        lists: [await host.kv.list(), await host.kv.list(undefined, 2), await host.kv.list(null)],
        names: Object.keys(host.kv),
        ofMethod: await host.kv.get('b').catch(fields),
        ofGrant: await host.plain('b').catch(fields),
        tooMany: await host.kv.list(...Array(10001).fill(0)).catch((error) => error.code),
        uses: await Promise.all([host.who(), host.who()]),
      };`;
    const { value, receipt } = await testHost().run(script, { grants, isolation, values, context: 'acme' });
    const use = { context: 'acme', callId: receipt.id, useId: expect.stringContaining(receipt.id) };
    expect(value).toEqual({
      got: { n: 1 },
      lists: [
        ['all', 10],
        ['all', 2],
        [null, 10],
      ],
      names: ['get', 'set', 'list'],
      ofMethod: { name: 'Error', code: 'MISSING', status: 404 },
      ofGrant: { name: 'Error', code: 'MISSING' },
      tooMany: 'ERR_LIMIT',
      uses: [use, use],
    });
    expect(value.uses[0].useId).not.toBe(value.uses[1].useId);
  });

  test('can be all the grants, and leave out what was not listed', async () => {
    const grants = methods(new Store(), ['list']);
    const outcome = testHost().run('await host.list(1, 2); await host.clear();', { grants, isolation });
    const error = await failure(outcome, 'ERR_THROWN');
    expect(error.message).toContain('host.clear was not granted');
    expect(error.receipt.grants.map(({ name }) => name)).toEqual(['list']);
  });
});
