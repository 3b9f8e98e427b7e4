import { replay } from 'peerward/receipts';
import { expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { folderWith, peerward } from '../cli/support.js';
import { withLedger } from '../receipts/support.js';

const source = 'export const show = () => [(1234.5).toLocaleString(), new Date(0).getHours()].join(" ")';

test.each(ISOLATIONS)('a %s peer has its own locale and zone, also in a replay', async (isolation) => {
  const { dir, host } = await withLedger({ record: 'all' });
  const german = await host.load({ source }, { isolation, locale: 'DE-de', timeZone: 'asia/tokyo' });
  const plain = await host.load({ source }, { isolation });
  const { value, receipt } = await german.call('show');
  expect([value, (await plain.call('show')).value]).toEqual(['1.234,5 9', '1,234.5 0']);
  await host.close();
  expect(await replay(receipt.id, { ledger: dir })).toMatchObject({ verdict: 'same' });
});

test.each([
  [{ locale: 'de_DE' }, 'de-CH'],
  [{ locale: 'xx' }, 'has data for'],
  [{ locale: ['de'] }, 'language tag'],
  [{ timeZone: 'Mars/Olympus' }, 'Europe/Zurich'],
  [{ timeZone: '+01:00' }, 'name of a time zone'],
  [{ state: 'shared' }, 'needs isolation "process"'],
  [{ state: 'warm', isolation: 'process' }, 'fresh'],
])('%j is refused', async (options, advice) => {
  expect((await failure(testHost().load({ source }, options), 'ERR_OPTIONS')).message).toContain(advice);
});

test('the command line refuses shared state in a thread, for a script too', async () => {
  expect((await peerward(['run', '--state', 'shared', '-e', 'return 1'])).stderr).toContain(
    'needs isolation',
  );
});

test('the config sets them, and a flag overrides it', async () => {
  const cwd = folderWith({
    'show.js': source,
    'peerward.yaml': 'version: 1\npeers:\n  show: { from: show.js, locale: de, timeZone: Asia/Tokyo }\n',
  });
  const run = ['run', 'show', '--config', 'peerward.yaml', '--time-zone', 'Europe/Berlin'];
  expect((await peerward(run, { cwd })).stdout).toContain('1.234,5 1');
});
