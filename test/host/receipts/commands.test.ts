import { execFileSync, spawnSync } from 'node:child_process';
import { createHash, createPublicKey, verify } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { parseTime } from '../../../host/cli/ledger-flags.js';
import { signedBytes } from '../../../host/receipts/attestation.js';
import { needs } from '../../support/requirements.js';
import { CLI, folderWith, peerward, records, start } from '../cli/support.js';
import { connect, projectWith } from '../serve/mcp/support.js';
import { KEY_PEM, receiptsIn, segmentsOf } from './support.js';

const PEER = `export async function work(n, host) {
  if (n < 0) throw new Error('negative');
  return (await host.rate()) * n;
}`;
const FILES = { 'shop.js': PEER, 'grants.mjs': 'export const rate = () => Math.random();' };
const RUN = ['run', 'shop.js', '--grants', 'grants.mjs', '--ledger', 'led'];
const PUBLIC = '../shared/vectors/public';

async function recorded() {
  const cwd = folderWith(FILES);
  const cli = (...args) => peerward(args, { cwd });
  const ran = await peerward([...RUN, '--record', 'all', '--each', '--json', '--concurrency', '1'], {
    cwd,
    stdin: '0\n2\n-1',
  });
  const inLedger = (...args) => cli(...args, '--ledger', 'led');
  return { cwd, cli, inLedger, ran, receipts: records(ran.stdout).map(({ receipt }) => receipt) };
}

test('run makes a key beside the ledger, says so once, and never makes a second', async () => {
  const { cwd, cli, ran } = await recorded();
  expect(ran.stderr).toContain('led.key.pub');
  expect(statSync(join(cwd, 'led.key')).mode & 0o777).toBe(0o600);
  expect(await cli(...RUN, '--input', '0')).toEqual({ code: 0, stdout: '0\n', stderr: '' });
  renameSync(join(cwd, 'led.key'), join(cwd, 'moved'));
  expect(await cli(...RUN)).toMatchObject({ code: 2, stderr: expect.stringContaining('--ledger-key') });
  expect(existsSync(join(cwd, 'led.key'))).toBe(false);
  expect((await cli(...RUN, '--input', '0', '--ledger-key', 'moved')).code).toBe(0);
  expect(await cli('run', '-e', '1', '--record', 'all')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--ledger'),
  });
});

test('list and show', async () => {
  const { inLedger, receipts } = await recorded();
  const list = async (...flags) => (await inLedger('receipts', 'list', ...flags)).stdout;
  expect(records(await list('--json', '--since', '1h', '--peer', 'shop'))).toEqual(receipts);
  expect(await list('--status', 'FAILED')).toMatch(/^ID +STARTED .*\n\S+ +\S+ +shop +work +ERR_THROWN .*\n$/);
  expect(await list('--tag', 'order=1')).toBe('');
  const show = (...args) => inLedger('receipts', 'show', ...args);
  expect(JSON.parse((await show(receipts[1].id.slice(0, 8).toUpperCase())).stdout)).toEqual(receipts[1]);
  const { stdout: bundle } = await show(receipts[1].id, '--code');
  expect(`sha256:${createHash('sha256').update(bundle).digest('hex')}`).toBe(receipts[1].peer);
  expect((await show('zz')).code).toBe(2);
});

test('a start that several ids have is refused', async () => {
  const cwd = folderWith(FILES);
  const { stdout } = await peerward([...RUN, '--each', '--json'], { cwd, stdin: '1\n'.repeat(17) });
  const starts = records(stdout).map(({ receipt }) => receipt.id[0]);
  const shared = starts.find((first, at) => starts.indexOf(first) !== at);
  const shown = await peerward(['receipts', 'show', shared, '--ledger', 'led'], { cwd });
  expect(shown).toMatchObject({ code: 2, stderr: expect.stringContaining('several ids') });
});

test('verify takes a public key and a checkpoint, and reports a torn tail', async () => {
  const { cwd, cli, inLedger } = await recorded();
  const check = (...flags) => inLedger('receipts', 'verify', '--key', 'led.key.pub', ...flags);
  const [file] = segmentsOf(join(cwd, 'led'));
  const before = readFileSync(file);
  const headBefore = readFileSync(join(cwd, 'led/head'));
  appendFileSync(file, 'PWR1');
  expect(await check()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok: 3 receipts.*torn tail of 4/s),
    stderr: '',
  });
  expect((await cli(...RUN, '--input', '1')).stderr).toContain('torn tail');
  writeFileSync(join(cwd, 'kept'), `\uFEFF${(await inLedger('receipts', 'checkpoint')).stdout}\r\n`);
  expect((await check('--checkpoint', 'kept')).stdout).toContain('set aside');
  writeFileSync(file, before);
  writeFileSync(join(cwd, 'led/head'), headBefore);
  expect(await check('--checkpoint', 'kept')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('record 4 was removed'),
  });
  expect((await inLedger('receipts', 'verify')).stderr).toContain('--key');
  expect((await cli('receipts', 'verify', '--ledger', 'absent')).code).toBe(2);
});

test('verify shows progress on a terminal', async (context) => {
  needs(context, String(spawnSync('script', ['--version']).stdout).includes('util-linux'), 'script');
  const command = `"${process.execPath}" "${CLI}" receipts verify --ledger test/samples/receipts-1/ledger`;
  const env = { ...process.env, TERM: 'xterm' };
  expect(String(execFileSync('script', ['-qec', command, '/dev/null'], { env }))).toContain(
    '2 receipts checked',
  );
});

test('export writes an envelope that openssl and verify accept, and only with the right key', async (context) => {
  needs(context, /^OpenSSL [3-9]/.test(String(spawnSync('openssl', ['version']).stdout)), 'OpenSSL 3');
  const { cwd, cli, inLedger, receipts } = await recorded();
  const envelope = JSON.parse((await inLedger('receipts', 'export', receipts[1].id)).stdout);
  const payload = Buffer.from(envelope.payload, 'base64').toString();
  expect(JSON.parse(payload)).toMatchObject({ predicate: { receipt: receipts[1], number: 2 } });
  expect(JSON.parse(payload).subject[0]).toEqual({
    name: 'bundle',
    digest: { sha256: receipts[1].peer.slice(7) },
  });
  writeFileSync(join(cwd, 'signed'), `DSSEv1 28 application/vnd.in-toto+json ${payload.length} ${payload}`);
  writeFileSync(join(cwd, 'sig'), Buffer.from(envelope.signatures[0].sig, 'base64'));
  const openssl = 'pkeyutl -verify -pubin -inkey led.key.pub -rawin -in signed -sigfile sig'.split(' ');
  expect(String(execFileSync('openssl', openssl, { cwd }))).toContain('Verified Successfully');

  const check = async (changes, key = 'led.key.pub') => {
    writeFileSync(join(cwd, 'envelope.json'), JSON.stringify({ ...envelope, ...changes }));
    return (await cli('receipts', 'verify', 'envelope.json', '--key', key)).code;
  };
  expect((await cli('keygen', '--signing', '-o', 'other')).stdout).toBe('other\nother.pub\n');
  expect(await check({ payload: Buffer.from(payload).toString('base64url'), unknown: 1 })).toBe(0);
  expect(await check({}, 'other.pub')).toBe(1);
  expect(await check({ payload: Buffer.from(payload.replace('shop', 'SHOP')).toString('base64') })).toBe(1);
  expect(await check({ payloadType: 'text/plain' })).toBe(1);
  expect((await inLedger('receipts', 'export', receipts[1].id, '--ledger-key', 'other')).code).toBe(1);
});

test('envelopes agree with the published DSSE vector and statement', (context) => {
  needs(context, existsSync(PUBLIC), PUBLIC);
  const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
  const { envelope, paeHex, key } = read(`${PUBLIC}/dsse/hello-world.json`);
  const signed = signedBytes(envelope.payloadType, Buffer.from(envelope.payload, 'base64'));
  expect(signed.toString('hex')).toBe(paeHex);
  const verifier = { key: createPublicKey({ key: key.publicJwk, format: 'jwk' }), dsaEncoding: 'ieee-p1363' };
  expect(verify('sha256', signed, verifier, Buffer.from(envelope.signatures[0].sig, 'base64'))).toBe(true);
  const ours = JSON.parse(
    Buffer.from(read('test/samples/receipts-1/envelope.json').payload, 'base64').toString(),
  );
  const theirs = read(`${PUBLIC}/in-toto/statement-v1.json`);
  expect([ours._type, Object.keys(ours).sort()]).toEqual([theirs._type, Object.keys(theirs).sort()]);
});

test('replay, with new code, from an exported file, and after pruning', async () => {
  const { cwd, cli, inLedger, receipts } = await recorded();
  expect(await inLedger('replay', receipts[1].id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(': same'),
  });
  writeFileSync(join(cwd, 'new.js'), PEER.replace('* n', '* n * n'));
  const changed = await inLedger('replay', '--all', '--with', 'new.js');
  expect(changed.stdout).toMatch(
    new RegExp(`^${receipts[1].id.slice(0, 8)}.*output differs.*2 same, 1 different\n$`, 's'),
  );
  expect(changed.code).toBe(1);

  expect((await inLedger('receipts', 'export', receipts[2].id, '--recording', '-o', 'bug')).code).toBe(0);
  expect(statSync(join(cwd, 'bug')).mode & 0o777).toBe(0o600);
  expect((await inLedger('receipts', 'prune', '--before', '1d')).stdout).toBe('removed 0 recordings\n');
  expect((await inLedger('receipts', 'prune', '--before', '0s', '--json')).stdout).toBe('{"removed":3}\n');
  expect((await inLedger('receipts', 'verify')).code).toBe(0);
  expect(await inLedger('replay', '--all')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/3 recorded calls were left out.*no recording is left/s),
  });
  expect((await inLedger('receipts', 'list')).stdout.match(/ pruned\b/g)).toHaveLength(3);
  expect(await cli('replay', 'bug')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Error: negative'),
  });
});

test("a config's ledger serves the gateway through a reload, and the commands that read it", async () => {
  const config = (record) => `ledger: { dir: led, key: { file: key }, record: ${record} }
peers: { shop: { from: shop.js, grants: { module: grants.mjs } } }
gateway: { clients: { app: { key: { file: app.key }, operations: [shop.*] } } }`;
  const cwd = folderWith({
    ...FILES,
    key: KEY_PEM,
    'app.key': 'ab'.repeat(32),
    'peerward.yaml': config('none'),
  });
  const { child, exited } = start(['serve'], cwd);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const said = (text) => vi.waitUntil(() => output.includes(text), 30_000);
  const call = () => peerward(['call', 'shop.work', '--input', '1'], { cwd });
  await said('listening');
  await call();
  writeFileSync(join(cwd, 'peerward.yaml'), config('all'));
  child.kill('SIGHUP');
  await said('reloaded');
  await call();
  const listed = records(
    (await peerward(['receipts', 'list', '--json', '--tag', 'client=app'], { cwd })).stdout,
  );
  expect(listed.map((receipt) => 'recordingDigest' in receipt)).toEqual([false, true]);
  expect((await peerward(['replay', listed[1].id], { cwd })).code).toBe(0);
  expect((await peerward(['receipts', 'export', listed[0].id], { cwd })).code).toBe(0);
  expect((await peerward(['run', 'shop', '--input', '1', '--ledger', 'second'], { cwd })).code).toBe(0);
  expect((await peerward(['receipts', 'verify', 'second', '--key', 'key'], { cwd })).code).toBe(0);
  child.kill('SIGTERM');
  expect(await exited).toBe(0);
});

test("a model's scripts are recorded too", async () => {
  const folder = projectWith(
    { scripts: {}, ledger: { dir: 'led', key: { file: 'key' }, record: 'all' } },
    { key: KEY_PEM },
  );
  await (await connect(folder, { flags: ['--scripts'] })).call('run_script', { script: 'return 1' });
  expect(await receiptsIn(join(folder, 'led'))).toMatchObject([{ recordingDigest: expect.any(String) }]);
});

test('a time is read as it was written, or refused', () => {
  const dates = fc.date({ min: new Date(0), max: new Date('9999-01-01'), noInvalidDate: true });
  fc.assert(
    fc.property(dates, (date) => {
      const iso = date.toISOString();
      for (const typed of [iso, ` ${iso.toLowerCase()}`, iso.replace('T', ' ').slice(0, -1)]) {
        expect(parseTime(typed)).toEqual(date);
      }
    }),
  );
  expect(parseTime('2026-01-31T09:00+02:00').toJSON()).toBe('2026-01-31T07:00:00.000Z');
  for (const typed of ['2026-02-30', '01/02/2026', '7', '', '2026-01-01T25:00'])
    expect(() => parseTime(typed)).toThrow('such as');
});

test('a changed script is replayed as a script', async () => {
  const cwd = folderWith({ 'same.js': '\uFEFFreturn input + input;\r\n' });
  const cli = (...args) => peerward([...args, '--ledger', 'led'], { cwd });
  await cli('run', '-e', 'return input * 2', '--input', '2', '--record', 'all');
  expect(await cli('replay', '--all', '--with-script', 'same.js')).toMatchObject({
    code: 0,
    stdout: '1 same\n',
  });
  writeFileSync(join(cwd, 'peer.js'), 'export const run = () => 4;');
  expect(await cli('replay', '--all', '--with', 'peer.js')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--with-script'),
  });
});

test("run's tags reach the receipt", async () => {
  const { cli } = await recorded();
  const { stdout } = await cli('run', '-e', 'return 1', '--tag', 'order=12=3', '--tag', 'via=cli', '--json');
  expect(JSON.parse(stdout).receipt.tags).toEqual({ order: '12=3', via: 'cli' });
});
