import { buildPeer, createHost } from 'peerward';
import { expect, test } from 'vitest';

test('what buildPeer resolves to can be loaded, if its digest matches', async () => {
  await using host = createHost({ workers: 1 });
  const built = await buildPeer({ source: 'export const one = () => 1' });
  const peer = await host.load(built);
  expect(peer.digest).toBe(built.digest);
  expect((await peer.call('one')).value).toBe(1);

  const changed = { ...built, bundle: built.bundle.replace('=> 1', '=> 2') };
  await expect(host.load(changed)).rejects.toMatchObject({
    code: 'ERR_LOAD',
    message: expect.stringContaining(built.digest),
  });
  await expect(host.load({ ...built, digest: 'x' })).rejects.toMatchObject({ code: 'ERR_OPTIONS' });
});
