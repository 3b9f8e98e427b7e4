import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { inspect } from 'node:util';
import Ajv from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { z } from 'zod';
import { describeFailure } from '../../../host/cli/describe-failure.js';
import { readConfig } from '../../../host/config/read-config.js';
import { readKey } from '../../../host/config/secrets.js';
import { readDocument } from '../../../host/support/documents/read-document.js';
import { folderWith, utf16 } from '../cli/support.js';

const SAMPLE = 'test/samples/config-1.yaml';
const PEER = 'peers:\n  a:\n    from: ./a.js\n';
const CLIENT = `${PEER}gateway:\n  clients:\n    c:\n      operations: [a.*]\n`;
const KEY = 'ab12'.repeat(16);

function read(text, name = 'peerward.yaml') {
  return readConfig(join(folderWith({ [name]: text }), name));
}

function refusal(text, name?) {
  return read(text, name).then(
    () => expect.unreachable(),
    (error) => error,
  );
}

test('the sample of version 1 is read, though no module or secret that it names exists', async () => {
  const config = await readConfig(SAMPLE);
  expect(config.peers.pricing.from).toBe(resolve('test/samples/pricing.ts'));
  expect(config.peers.context.from).toBe('peerward:intelligence');
  expect(config.scripts.limits).toEqual({ timeoutMs: 2000, memoryMb: 32 });
  expect(config.gateway.clients.shop.key).toEqual({ file: resolve('test/samples/keys/shop.key') });
  expect(config.peers.helper.grants.workspace).toMatchObject({ root: resolve('test/samples/site') });
  expect(config.ledger.record).toBe('failures');
  expect(config.nats.tls.caFile).toBe(resolve('test/samples/tls/ca.pem'));
  expect(config.lineOf(['peers', 'pricing', 'from'])).toBe(11);
  expect(config.lineOf(['peers', 'pricing', 'digest'])).toBe(10);
});

test('a word of a fixed set is read in any letter case, and a name keeps its own', async () => {
  const fields = '    isolation: Process\n    record: ALL\n    profile: { getOrder: Artifact_Reader }\n';
  expect((await read(`${PEER}${fields}`)).peers.a).toMatchObject({
    isolation: 'process',
    record: 'all',
    profile: { getOrder: 'artifact_reader' },
  });
});

test('the JSON Schema and the reader take the sample, the template and the examples in the docs', async () => {
  const schema = createRequire(import.meta.url)('peerward/config.schema.json');
  const isValid = new Ajv({ allowUnionTypes: true }).compile(schema);
  const examples = [...readFileSync('docs/reference/config.md', 'utf8').matchAll(/```yaml\n(.*?)```/gs)].map(
    (match) => match[1],
  );
  expect(examples).toHaveLength(5);
  const files = [SAMPLE, 'templates/init/peerward.yaml'].map((file) => readFileSync(file, 'utf8'));
  for (const text of [...files, ...examples]) {
    expect(isValid(parse(text)), inspect(isValid.errors)).toBe(true);
    await read(text);
  }
  for (const wrong of [
    `${PEER}    form: x`,
    `${PEER}workers: many`,
    `${CLIENT}      key: x`,
    CLIENT,
    'peers: { a.b: { from: x } }',
  ]) {
    expect(isValid(parse(wrong)), wrong).toBe(false);
  }
});

test.each([
  ['7400', { port: 7400 }],
  ['localhost:80', { port: 80, host: 'localhost' }],
  ["'[::1]:80'", { port: 80, host: '::1' }],
  ['./a.sock', { socket: expect.stringMatching(/peerward-cli-\w+.a\.sock$/) }],
])('listen: %s', async (written, listen) => {
  expect((await read(`${PEER}gateway: { clients: {}, listen: ${written} }`)).gateway.listen).toEqual(listen);
});

const BOMB = Array.from({ length: 20 }, (_, n) => `x${n + 1}: &x${n + 1} [*x${n}, *x${n}, *x${n}]`).join(
  '\n',
);

test.each([
  [`${PEER}    limit: {}`, ':4: peers.a.limit: unknown field; did you mean "limits"?'],
  [`${PEER}    limits: { timeoutMs: 0 }`, ':4: peers.a.limits.timeoutMs: must be a whole number from 1'],
  [`${PEER}    from: b`, ':4: peers.a.from: duplicate field, first given on line 3'],
  ['peers:\n  a: {}', ':2: peers.a.from: is missing'],
  [`peers: { a: { from: "sha256:${KEY}" } }`, 'needs a registry'],
  ['peers: { a.b: { from: x } }', 'a name is up to 48'],
  ['peers: { __proto__: { from: x } }', 'cannot be used'],
  ['version: 2\nnovelty: 1', ':1: version: is 2, and this peerward reads version 1'],
  [`${PEER}gateway: { clients: {}, listen: 70000 }`, ':4: gateway.listen: must be'],
  [`${PEER}gateway: { clients: {}, listen: -1 }`, ':4: gateway.listen: must be'],
  [`${PEER}gateway: { clients: {}, limits: { idlems: 1 } }`, 'did you mean "idleMs"?'],
  [
    `${CLIENT.replace('a.*', 'b.x')}      key: { env: K }`,
    ':7: gateway.clients.c.operations[0]: there is no peer "b"',
  ],
  ['peers:\n\ta: 1', ':2: a tab cannot indent'],
  [`${PEER}---\n${PEER}`, ':4: a second document'],
  ['```yaml\n' + PEER + '```', ':1: this is a Markdown fence'],
  [`version:\u00A01\n${PEER}`, ':1: the line has a no-break space'],
  ['# nothing', 'is empty'],
  ['{}', 'nothing to run'],
  [`x0: &x0 1\n${BOMB}`, 'more than 100000 values'],
  ['a: &a [*a]', 'nested more than 32'],
  ['['.repeat(500_000), 'nested more than 32'],
  [' '.repeat(1024 * 1024 + 1), 'larger than the limit'],
  [utf16(PEER), 'save it as UTF-8'],
])('refusal %#', async (text, message) => {
  expect(await refusal(text)).toMatchObject({
    code: 'ERR_OPTIONS',
    message: expect.stringContaining(message),
  });
});

test('several mistakes are all reported, in the order of the file, up to a limit', async () => {
  const error = await refusal(`workers: 0\n${PEER}    isolation: vm`);
  expect(error.message).toContain(':1: workers');
  expect(describeFailure(error)).toMatch(/1 \| workers: 0\n[^]*5 \| {5}isolation: vm\n/);
  const many = await refusal(Array.from({ length: 20_000 }, (_, n) => `f${n}: 1`).join('\n'));
  expect(many.cause.errors).toHaveLength(100);
});

const PLACES = [
  'key: $',
  'kye: $',
  'key: { $ }',
  'key: "$',
  'key: *$',
  'key: !$ x',
  'key: |$',
  '$',
  'key: 1 # $',
];

test.each([
  ...PLACES.flatMap((line) => [
    [line, KEY],
    [line, 'hunter2'],
  ]),
  ['key: { env: $ }', KEY],
  ['key: { file: $ }', KEY],
  ['$: x', KEY],
])('a secret is not repeated from %s', async (line, secret) => {
  const error = await refusal(`${CLIENT}      ${line.replace('$', secret)}\n`);
  expect(error.code).toBe('ERR_OPTIONS');
  expect(describeFailure(error) + inspect(error, { depth: 9 })).not.toContain(secret.slice(0, 7));
});

test("a jobs section is a whole config, and its folder starts at the config's", async () => {
  const config = await read('jobs: { store: ./data/jobs }');
  expect(config.jobs).toEqual({ store: join(config.file, '../data/jobs') });
});

test.each([
  'postgres://app:hunter2@db/app',
  'host=db password=hunter2',
  '{ postgres: "postgres://app:hunter2@db/app" }',
  '{ url: "postgres://app:hunter2@db/app" }',
])('the store %s is refused, and its password is not repeated', async (store) => {
  const error = await refusal(`jobs:\n  store: ${store}\n`);
  expect(error.message).toContain(":2: jobs.store: must be a folder's path, or { postgres: { env: NAME } }");
  expect(describeFailure(error) + inspect(error, { depth: 9 })).not.toContain('hunter2');
});

test('a key is read as people save it, and a bad one is refused at its field', async () => {
  const config = await read(`${CLIENT}      key: { env: K }`);
  const path = ['gateway', 'clients', 'c', 'key'];
  const folder = folderWith({ good: `\uFEFF ${KEY.toUpperCase()}\r\n`, short: KEY.slice(1) });
  expect(Buffer.from(await readKey(config, path, { file: join(folder, 'good') })).toString('hex')).toBe(KEY);
  await expect(readKey(config, path, { file: join(folder, 'short') })).rejects.toThrow(
    /:8: .* has 63 digits/,
  );
  await expect(readKey(config, path, { env: 'PEERWARD_UNSET' })).rejects.toThrow('PEERWARD_UNSET is not set');
});

test('any data is read back from YAML or JSON, with a byte order mark and CRLF too', async () => {
  const folder = folderWith();
  const name = fc.stringMatching(/^[a-u]{1,8}$/);
  const leaf = fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.constant(null));
  const data = fc.dictionary(name, fc.oneof(leaf, fc.array(leaf), fc.dictionary(name, leaf)));
  await fc.assert(
    fc.asyncProperty(data, fc.boolean(), fc.boolean(), async (value, isJson, isWindows) => {
      const file = join(folder, isJson ? 'a.json' : 'a.yaml');
      const text = isJson ? JSON.stringify(value, null, '\t') : stringify(value);
      writeFileSync(file, isWindows ? `\uFEFF${text.replaceAll('\n', '\r\n')}` : text);
      expect((await readDocument(file, { schema: z.unknown(), version: 1 })).value).toEqual(value);
    }),
  );
});

test('a damaged config is read, or refused with its line', async () => {
  const file = join(folderWith(), 'peerward.yaml');
  const sample = readFileSync(SAMPLE, 'utf8');
  const noise = fc.string({ unit: fc.constantFrom(...'\n\t :-{}[]*&!|>"\'#?,%a1'), maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.nat(sample.length), fc.nat(20), noise, async (at, cut, added) => {
      writeFileSync(file, sample.slice(0, at) + added + sample.slice(at + cut));
      const outcome = await readConfig(file).then(({ file }) => file, describeFailure);
      if (outcome !== file) expect(outcome).toMatch(/^ERR_OPTIONS: \S*peerward\.yaml:\d+: /);
    }),
  );
});
