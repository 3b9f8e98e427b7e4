import { replayAll } from 'peerward/receipts';
import { expect, test } from 'vitest';
import { SIGNATURE_FUNCTIONS } from '../../../../peer/runtime/crypto/signatures.js';
import { SeededRandom } from '../../../../peer/runtime/seeded-random.js';
import { all, withLedger } from '../../../host/receipts/support.js';
import { ISOLATIONS, peerFile } from '../../../support/hosts.js';
import { encodedPair } from './support.js';

test.each(ISOLATIONS)(
  'random and slow cryptography differs between calls, and replays, in a %s',
  async (isolation) => {
    const { dir, host } = await withLedger({ record: 'all' });
    const peer = await host.load(peerFile('crypto/seeded.js'), { isolation, limits: { timeoutMs: 30_000 } });
    const valueOf = async (operation) => (await peer.call(operation)).value;

    expect(new Set([...(await valueOf('draw')), ...(await valueOf('draw'))]).size).toBe(18);
    expect(await valueOf('goOn')).toEqual(await valueOf('goOn'));

    await host.close();
    const replays = await all(replayAll({ ledger: dir }));
    expect(replays.map(({ verdict }) => verdict)).toEqual(Array(4).fill('same'));
  },
);

// A replay against changed code has the seed of the recorded call, and may sign something else with it.
test('under one seed, ECDSA takes another nonce for another message or key', () => {
  const [key, otherKey] = [1, 2].map(() => encodedPair('ec', { namedCurve: 'P-256' }).pkcs8);
  const nonceMark = (pkcs8, message) => {
    const run = { random: new SeededRandom(Buffer.alloc(32).toString('base64')) };
    const settings = { dsaEncoding: 'ieee-p1363' };
    return SIGNATURE_FUNCTIONS.sign(run, pkcs8, 'sha256', Buffer.from(message), settings).toString(
      'hex',
      0,
      32,
    );
  };
  const marks = [nonceMark(key, 'a'), nonceMark(key, 'a'), nonceMark(key, 'b'), nonceMark(otherKey, 'a')];
  expect(marks.map((mark) => marks.indexOf(mark))).toEqual([0, 0, 2, 3]);
});
