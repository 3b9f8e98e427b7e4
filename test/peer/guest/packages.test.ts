import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const FILES = readdirSync(peerFile('packages'));

test('there are packages to check', () => expect(FILES.length).toBeGreaterThanOrEqual(11));

describe.each(ISOLATIONS)('real packages in a %s', (isolation) => {
  test.each(FILES)('%s answers as on plain Node, in a call and at top level', async (name) => {
    const file = peerFile(`packages/${name}`);
    const expected = JSON.parse(JSON.stringify((await import(file.href)).answer()));
    const peer = await testHost().load(file, { isolation, limits: { timeoutMs: 20_000 } });
    expect((await peer.call('answer')).value).toEqual(expected);
    expect((await peer.call('atTopLevel')).value).toEqual(expected);
  });
});
