import { join } from 'node:path';
import { checkGraph, diffGraphs, readPolicy } from 'peerward/graph';
import { expect, test } from 'vitest';
import { folderWith } from '../cli/support.js';
import { PEER, reachOf, scanOf } from './scan-support.js';

/** The peer `other` gives some hosts a node of their own. */
const scanWith = (allow: string[], more = {}) => {
  const peerWith = (fetch) => ({ from: 'p.js', grants: { fetch } });
  const peers = {
    p: peerWith({ allow, ...more }),
    other: peerWith({ allow: ['http://pay.shop.test', 'b.shop.test'] }),
  };
  return scanOf({ 'p.js': PEER, 'peerward.yaml': JSON.stringify({ peers }) });
};

async function forbiddenAmong(snapshot, hosts: string[]) {
  const rules = hosts.map((host, at) => ({
    id: `${at}`,
    forbid: { from: 'peer:p', to: `asset:host/${host}` },
  }));
  const policy = await readPolicy(join(folderWith({ 'p.json': JSON.stringify({ rules }) }), 'p.json'));
  return checkGraph(snapshot, { policy }).findings.map(({ rule }) => hosts[Number(rule)]);
}

test('a wildcard or public breaks the rules that forbid a host which it includes', async () => {
  const inside = [
    'pay.shop.test',
    'https://a.b.SHOP.test.',
    '*.eu.shop.test',
    '*.test',
    'pay.*',
    'a.bücher.test',
    '*',
  ];
  const outside = ['shop.test', 'evilshop.test', 'http://pay.shop.test', 'a.shop.test:8443', '*.other.test'];
  const hosts = [...inside, ...outside];
  const wildcards = await scanWith(['*.Shop.test.', '*.bücher.test']);
  expect(reachOf(wildcards, 'peer:p')).toEqual(
    ['*.shop.test', '*.xn--bcher-kva.test', 'b.shop.test'].map((name) => `asset:host/https://${name}`),
  );
  expect(await forbiddenAmong(wildcards, hosts)).toEqual(inside);
  expect(await forbiddenAmong(await scanWith(['public']), hosts)).toEqual(hosts);
});

const headers = [{ origin: 'a.shop.test', name: 'x-key', secret: { env: 'KEY' } }];

test.each([
  [['a.shop.test'], ['*.shop.test'], true],
  [['*.shop.test'], ['public'], true],
  [['*.shop.test'], ['shop.test'], true],
  [['*.shop.test/v1'], ['a.shop.test'], true],
  [['*.shop.test'], ['a.shop.test/v1', '*.eu.shop.test'], false],
  [['public'], ['*.shop.test', 'http://a.test'], false],
  [['public'], ['public', 'http://10.0.0.1'], true],
  [['public', 'db.test'], ['public'], true, { allowAddresses: ['10.0.0.1'] }],
  [['public', 'a.shop.test/v1'], ['public', 'a.shop.test'], true, { headers }],
  [['public', 'a.shop.test/v1'], ['public'], true, { headers }],
])('from %j to %j is wider: %s', async (before, after, isWider, more = {}) => {
  const { widened } = diffGraphs(await scanWith(before, more), await scanWith(after, more));
  expect(widened.length > 0).toBe(isWider);
});
