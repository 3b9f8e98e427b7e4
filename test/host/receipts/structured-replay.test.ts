import { hash, randomBytes } from 'node:crypto';
import { replayAll } from 'peerward/receipts';
import { openSession } from 'peerward/wire';
import { expect, test } from 'vitest';
import { ISOLATIONS } from '../../support/hosts.js';
import { folderWith, peerward } from '../cli/support.js';
import { all, withLedger } from './support.js';

const source = `export async function later(input, host) {
  return { type: typeof input.at, at: await host.nextDay(new Date(input.at)), none: undefined };
}`;
const grants = { nextDay: (at) => new Date(at.getTime() + 86_400_000) };

const admitted = {
  schema_version: 1,
  invocation_id: 'first',
  engine: { engine_id: 'tests', engine_version: '1.0.0' },
  operation: { capability_id: 'later', capability_version: '1.0.0' },
  input_ref: 'input',
  input_digest: `sha256:${hash('sha256', '')}`,
  source_refs: ['input'],
  policy_admission: { policy_ref: 'policy:tests', decision: 'admitted' },
};

test.each(ISOLATIONS)(
  'a structured peer in a %s answers a frame in JSON, and both doors replay',
  async (isolation) => {
    const { dir, host } = await withLedger({ record: 'all' });
    const peer = await host.load({ source }, { isolation, values: 'structured', grants });
    const { value } = await peer.call('later', { at: new Date(0) });
    expect(value).toStrictEqual({ type: 'object', at: new Date('1970-01-02'), none: undefined });

    const scope = { key: randomBytes(32), sessionId: 'session', admitted };
    const [door, caller] = [peer.accept(scope), openSession(scope)];
    const send = async (input) => caller.receive(await door.exchange(caller.request(input).frame)).output;
    expect(await send('{"at":"1970-01-01"}')).toBe('{"type":"string","at":"1970-01-02T00:00:00.000Z"}');
    expect(await send('{"at":{"$bytes":["Date",0]}}')).toBeFalsy();

    await host.close();
    const results = await all(replayAll({ ledger: dir }));
    expect(results.map(({ verdict }) => verdict)).toEqual(['same', 'same', 'same']);
  },
);

test('the command line speaks JSON to a configured peer whose grants get structured values', async () => {
  const cwd = folderWith({
    'peer.js': source,
    'grants.mjs': `export const nextDay = ${grants.nextDay};`,
    'peerward.yaml':
      'version: 1\npeers:\n  days: { from: ./peer.js, values: structured, grants: { module: ./grants.mjs } }',
  });
  const { stdout, stderr } = await peerward(['run', 'days', 'later', '--input', '{"at":"1970-01-01"}'], {
    cwd,
  });
  expect(stdout, stderr).toBe('{"type":"string","at":"1970-01-02T00:00:00.000Z"}\n');
});
