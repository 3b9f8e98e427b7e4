import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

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

  test("lodash's templates without `variable` use `with`, which only a thread has", async () => {
    const source = `import _ from 'lodash'; export const fill = (data) => _.template('<%= a %>')(data);`;
    const peer = await testHost().load({ source }, { isolation, modules: ['lodash'] });
    const filling = peer.call('fill', { a: 1 });
    if (isolation === 'thread') expect((await filling).value).toBe('1');
    else expect((await failure(filling, 'ERR_THROWN')).message).toContain('with statement');
  });
});
