import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { PeerwardError } from 'peerward';
import { replay, replayAll, verifyLedger } from 'peerward/receipts';
import { expect, test } from 'vitest';
import { readExportedCall } from '../../../host/receipts/replay/read-recording.js';
import { failure } from '../../support/hosts.js';
import { folderWith, peerward } from '../cli/support.js';
import { all, segmentsOf } from './support.js';

// Made on Node 20, so under `npm run test:nodes` these replay on another version.
const SAMPLES = 'test/samples/receipts-1';
const [LEDGER, KEY, RECORDING] = ['ledger', 'key.pub', 'call.recording'].map((name) => join(SAMPLES, name));

function changedCopy(from, to) {
  const bytes = readFileSync(RECORDING, 'latin1').replace(from, to);
  return join(folderWith({ changed: Buffer.from(bytes, 'latin1') }), 'changed');
}

test('the first formats still open', async () => {
  const checkpoint = JSON.parse(readFileSync(join(SAMPLES, 'checkpoint.json'), 'utf8'));
  expect(await verifyLedger(LEDGER, { key: KEY, checkpoint })).toMatchObject({
    ok: true,
    receipts: 2,
    recordings: 2,
  });
  expect(await all(replayAll({ ledger: LEDGER }))).toMatchObject([{ verdict: 'same' }, { verdict: 'same' }]);
  expect(await replay(RECORDING)).toMatchObject({ verdict: 'same' });
  expect((await peerward(['receipts', 'verify', join(SAMPLES, 'envelope.json'), '--key', KEY])).code).toBe(0);
});

test('a version 1 recording ends at its return, and a version 2 one waits for unfinished work', async () => {
  for (const version of [1, 2]) {
    expect(await replay(`test/samples/unawaited-${version}.recording`)).toMatchObject({
      verdict: 'same',
      notices: [expect.stringContaining('environment 1')],
    });
  }
  const callsIn = async (version) =>
    (await readExportedCall(`test/samples/unawaited-${version}.recording`)).recording.grantCalls.length;
  expect([await callsIn(1), await callsIn(2)]).toEqual([2, 4]);
});

test('under another engine a recording runs, with a notice', async () => {
  const { verdict, notices } = await replay(changedCopy('3.7.1', '3.7.0'));
  expect([verdict, notices]).toEqual(['same', [expect.stringContaining('quickjs-wasi 3.7.0')]]);
});

test('a recording whose input was altered does not match', async () => {
  expect((await replay(changedCopy('"EUR"', '"GBP"'))).verdict).toBe('different');
});

test('a later version is refused by name', async () => {
  const { message } = await failure(replay(changedCopy('recording 1', 'recording 3')), 'ERR_OPTIONS');
  expect(message).toContain('upgrade peerward');
  const dir = folderWith();
  cpSync(LEDGER, dir, { recursive: true });
  const [file] = segmentsOf(dir);
  writeFileSync(file, readFileSync(file, 'latin1').replace('ledger 1', 'ledger 3'), 'latin1');
  expect((await failure(verifyLedger(dir), 'ERR_OPTIONS')).message).toContain('upgrade peerward');
});

test('a damaged recording is read whole or refused', async () => {
  const bytes = readFileSync(RECORDING);
  const file = join(folderWith(), 'damaged');
  const claims = [
    Buffer.from('ddffffffff', 'hex'),
    Buffer.from('dfffffffff', 'hex'),
    Buffer.alloc(1_000_000, 0x91),
  ];
  const noise = fc.oneof(fc.uint8Array({ maxLength: 8 }), fc.constantFrom(...claims));
  await fc.assert(
    fc.asyncProperty(fc.nat(1200), fc.nat(8), noise, async (at, removed, inserted) => {
      writeFileSync(file, Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]));
      const outcome = await readExportedCall(file).catch((error) => error);
      if (outcome instanceof Error)
        expect(outcome).toMatchObject({ name: PeerwardError.name, code: 'ERR_OPTIONS' });
      else expect(outcome.bundle).toMatch(/^\/\/ peerward bundle 1/);
    }),
  );
});
