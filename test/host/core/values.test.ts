import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UNSENDABLE } from '../../peers/unsendable.js';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const trickyKey = fc.oneof(fc.constantFrom('$bytes', '$$bytes', '$ref', '__proto__', 'toJSON'), fc.string());

const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, false, '\ud800', '"$bytes"', 'AQ=='),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
    fc.string({ unit: 'binary' }),
    fc.uint8Array(),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(fc.tuple(trickyKey, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));

function nested(depth) {
  let value = 0;
  for (let level = 0; level < depth; level++) value = [value];
  return value;
}

describe.each(ISOLATIONS)('values in a %s', (isolation) => {
  const everyday = (options = {}) => testHost().load(peerFile('everyday.js'), { isolation, ...options });

  test('any value comes back as it went, through a call and a grant', async () => {
    const peer = await everyday({ grants: { answer: (input) => input } });
    await fc.assert(
      fc.asyncProperty(anyValue, async (value) => {
        expect((await peer.call('ask', value)).value).toEqual(value);
      }),
    );
  });

  test('follows JSON for toJSON and undefined', async () => {
    const peer = await everyday();
    class Point {
      x = 1;
    }
    const input = { at: new Date(0), gone: undefined, list: [undefined], point: new Point() };
    expect((await peer.call('echo', input)).value).toStrictEqual(JSON.parse(JSON.stringify(input)));
    expect((await peer.call('echo')).value).toBeUndefined();
    expect((await peer.call('echo', { $bytes: 'AQ==', gone: undefined })).value).toEqual({ $bytes: 'AQ==' });
    const once = { toJSON: () => ({ kept: 1, toJSON: () => 'twice' }) };
    expect((await peer.call('echo', once)).value).toEqual({ kept: 1 });
  });

  test('a Buffer arrives as a Uint8Array with memory of its own', async () => {
    const peer = await everyday();
    expect((await peer.call('describe', Buffer.from('ab'))).value.type).toBe('[object Uint8Array]');
    const { value } = await peer.call('echo', Buffer.from('abcd').subarray(1, 3));
    expect(value).toStrictEqual(new Uint8Array([98, 99]));
    expect(value.buffer.byteLength).toBe(2);
  });

  test('refuses what cannot cross with its path, in all four directions', async () => {
    const grants = { take() {}, give: (name) => UNSENDABLE[name][0] };
    const peer = await testHost().load(peerFile('unsendable.js'), { isolation, grants });
    for (const [name, [value, path]] of Object.entries(UNSENDABLE)) {
      const messageOf = async (...call) => (await failure(peer.call(...call), 'ERR_VALUE')).message;
      expect(await messageOf('produce', value)).toContain(`input${path}`);
      expect(await messageOf('produce', name)).toContain(`result${path}`);
      expect(await messageOf('pass', name)).toContain(`host.take${path}`);
      expect(await messageOf('receive', name)).toContain(`host.give${path}`);
    }
  });

  test('takes 1,000 levels of nesting, and no more', async () => {
    const peer = await everyday();
    expect(JSON.stringify((await peer.call('echo', nested(1000))).value)).toBe(JSON.stringify(nested(1000)));
    await failure(peer.call('echo', nested(1001)), 'ERR_LIMIT');
  });

  test('refuses a small graph that unfolds without end', async () => {
    let graph = [];
    for (let level = 0; level < 60; level++) graph = [graph, graph];
    await failure((await everyday()).call('echo', graph), 'ERR_LIMIT');
  });

  test('names the setting that would hold a large value', async () => {
    const peer = await everyday();
    const messageOf = async (...call) => (await failure(peer.call(...call), 'ERR_LIMIT')).message;
    expect(await messageOf('echo', 'a'.repeat(2e6))).toContain('set limits.valueMb to 2');
    // It is within the input's ceiling, but not once it is escaped into a request.
    expect(await messageOf('echo', '"'.repeat(400_000))).toContain('twice; set limits.valueMb to 1');
    expect(await messageOf('echo', 'a'.repeat(3e7))).toContain('use the profile artifact_reader');
    expect(await messageOf('echo', 'a'.repeat(7e7))).toMatch(/split or stream it$/);
    expect(await messageOf('repeat', { text: 'a', times: 7e6 })).toContain('set limits.valueMb to 7');
    expect(await messageOf('repeat', { text: '"', times: 400_000 })).toContain('set limits.valueMb to 1');
  });

  test('a profile can be set for one operation', async () => {
    const peer = await everyday({ profile: { echo: 'org_policy_verifier' } });
    const { value, receipt } = await peer.call('echo', 'a'.repeat(2e6));
    expect([value.length, receipt.profile]).toEqual([2e6, 'org_policy_verifier']);
    await failure(peer.call('describe', 'a'.repeat(2e6)), 'ERR_LIMIT');
  });
});
