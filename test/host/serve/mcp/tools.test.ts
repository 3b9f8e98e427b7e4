import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { peerward } from '../../cli/support.js';
import { connect, projectWith } from './support.js';

const SHOP = `import { contract } from 'peerward/peer';
import { z } from 'zod';
export const quote = contract({
  description: 'Prices an order.',
  input: z.object({ cents: z.number().int() }),
  run: ({ cents }) => ({ total: cents * 2 }),
});
const leaf = z.object({ n: z.number() }).meta({ id: 'Leaf' });
const tree = z.array(z.union([leaf, z.lazy(() => tree)]));
export const count = contract({ input: tree, run: (items) => items.flat(Infinity).length });
export const echo = (value) => value;
export const size = (bytes) => bytes instanceof Uint8Array && bytes.length;
export const hidden = () => 1;`;

const shop = () =>
  projectWith(
    { peers: { shop: { from: './shop.ts', modules: ['zod'], expose: ['quote', 'count', 'echo', 'size'] } } },
    { 'shop.ts': SHOP },
  );

const onePeer = (source: string, settings = {}, files = {}) =>
  projectWith({ peers: { p: { from: './p.js', ...settings } } }, { 'p.js': source, ...files });

/** A peer whose contracts accept everything, and claim these schemas. */
function claiming(schemas: Record<string, object | undefined>) {
  return onePeer(`import { contract } from 'peerward/peer';
    const claim = (schema) => contract({
      input: { '~standard': {
        version: 1, vendor: 'test', validate: (value) => ({ value }),
        ...(schema && { jsonSchema: { input: () => schema, output: () => schema } }),
      } },
      run: (value) => value,
    });
    ${Object.entries(schemas)
      .map(([name, schema]) => `export const ${name} = claim(${JSON.stringify(schema)});`)
      .join('\n')}`);
}

test.each([false, true])('lists and calls the exposed operations (revision 2026: %s)', async (isModern) => {
  const { call, listed } = await connect(shop(), { isModern });
  const tools = await listed();
  expect(Object.keys(tools).sort()).toEqual(['shop_count', 'shop_echo', 'shop_quote', 'shop_size']);
  expect(tools.shop_quote).toMatchObject({
    description: 'Prices an order.',
    inputSchema: { type: 'object', properties: { cents: { type: 'integer' } }, required: ['cents'] },
  });
  expect(await call('shop_quote', { cents: 4 })).toMatchObject({
    text: '{"total":8}',
    structuredContent: { total: 8 },
  });
  const refused = await call('shop_quote', { cents: 'four' });
  expect(refused).toMatchObject({ isError: true, text: expect.stringMatching(/^ERR_CONTRACT: .*cents/) });
  await expect(call('shop_hidden')).rejects.toMatchObject({ code: -32602 });
  await expect(call('shop_qoute')).rejects.toThrow(/did you mean "shop_quote"/);
  await expect(call('run_script', { script: 'return 1' })).rejects.toMatchObject({ code: -32602 });

  for (const input of ['text', 0, false, null, [1]]) {
    const { text, structuredContent } = await call('shop_echo', { input });
    expect(text).toBe(JSON.stringify(input));
    expect(structuredContent).toEqual(isModern ? input : { result: input });
  }
});

test('wraps inputs that are not objects, and carries bytes and nothing', async () => {
  const { call, listed } = await connect(shop());
  const accepts = new Ajv2020({ strict: false }).compile((await listed()).shop_count.inputSchema);
  const input = [{ n: 1 }, [{ n: 2 }, [{ n: 3 }]]];
  expect(accepts({ input })).toBe(true);
  expect([{}, { input: [[{ n: 'x' }]] }, { input: [{ input: [] }] }].filter((args) => accepts(args))).toEqual(
    [],
  );
  expect((await call('shop_count', { input })).text).toBe('3');

  const bytes = { $bytes: 'AQID' };
  expect((await call('shop_size', { input: bytes })).text).toBe('3');
  expect((await call('shop_echo', { input: { bytes } })).structuredContent).toEqual({ bytes });
  const nothing = await call('shop_echo');
  expect(nothing.text).toMatch(/returned nothing/);
  expect(nothing).not.toHaveProperty('structuredContent');
  expect(await call('shop_echo', { cents: 1 })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/no argument "cents".*inside "input"/),
  });
});

test('a wrapped schema accepts what the schema itself accepts', async () => {
  const list = (items: object) => ({ type: 'array', items: { anyOf: [{ type: 'number' }, items] } });
  const schemas = {
    throughDefinitions: { $ref: '#/$defs/default', $defs: { default: list({ $ref: '#' }) } },
    toSibling: { type: 'array', prefixItems: [{ type: 'number' }], items: { $ref: '#/prefixItems/0' } },
    withId: { $id: 'urn:test:list', ...list({ $ref: '#' }) },
    anchored: { $ref: '#list', $defs: { list: { $anchor: 'list', ...list({ $ref: '#list' }) } } },
    asData: { const: { $ref: '#' } },
    keywordAsName: { properties: { const: { $ref: '#' } }, type: ['object', 'number'] },
  };
  const samples = [
    1,
    'x',
    [1, 2],
    [1, [2]],
    [1, ['x']],
    [{ input: [] }],
    { $ref: '#' },
    { const: 1 },
    { const: '' },
  ];
  const tools = await (await connect(claiming(schemas))).listed();
  for (const [name, schema] of Object.entries(schemas)) {
    const plain = new Ajv2020({ strict: false }).compile(schema);
    const wrapped = new Ajv2020({ strict: false }).compile(tools[`p_${name}`].inputSchema);
    const verdicts = samples.map((input) => plain(input));
    expect(new Set(verdicts).size, name).toBe(2);
    expect(
      samples.map((input) => wrapped({ input })),
      name,
    ).toEqual(verdicts);
  }
});

test('no schema stalls the host or spoils the list', async () => {
  const { call, listed, stderr } = await connect(
    claiming({
      slow: { type: 'object', properties: { text: { type: 'string', pattern: '^(a+)+$' } } },
      malformed: { type: 'object', properties: 5, required: 'all', $schema: 1 },
      deep: Array.from({ length: 120 }).reduce<object>((items) => ({ items }), {}),
      silent: undefined,
      deeper: Array.from({ length: 140 }).reduce<object>((items) => ({ items }), {}),
      large: { description: 'x'.repeat(300_000) },
    }),
  );
  expect(Object.keys(await listed())).toHaveLength(6);
  const args = { text: `${'a'.repeat(80)}!` };
  expect((await call('p_slow', args)).structuredContent).toEqual(args);
  for (const name of ['p_malformed', 'p_deep', 'p_silent', 'p_deeper', 'p_large'])
    expect((await call(name, { input: 1 })).text).toBe('1');
  expect(stderr()).toMatch(/warning: "deep" of "p": .*more than 100 deep/);
  expect(stderr()).toMatch(/warning: "silent" of "p": .*JSON Schema/);
  expect(stderr()).toMatch(/warning: "deeper" of "p": .*128 levels/);
  expect(stderr()).toMatch(/warning: "large" of "p": .*262144 characters/);
});

test('a schema with a type that JSON lacks is enforced, with a warning', async () => {
  const source = `import { contract } from 'peerward/peer';
    import * as z from 'zod';
    export const day = contract({ input: z.date(), run: (date) => date.getDay() });`;
  const { call, stderr } = await connect(
    projectWith({ peers: { p: { from: 'p.js', modules: ['zod'] } } }, { 'p.js': source }),
  );
  expect((await call('p_day', { input: 1 })).text).toContain('ERR_CONTRACT');
  expect(stderr()).toMatch(/warning: "day" of "p": .*only types that JSON has/);
});

test('mends the characters of a name, and warns of a long one', async () => {
  const long = 'x'.repeat(126);
  const { call, stderr } = await connect(onePeer(`export default { 'a $.b': () => 1, ${long}: () => 2 }`));
  expect((await call('p_a___b')).text).toBe('1');
  expect((await call(`p_${long}`)).text).toBe('2');
  expect(stderr()).toContain('"a $.b" of "p" is the tool p_a___b');
  expect(stderr()).toContain('more than 64 characters');
});

test.each([
  ['export const a$ = () => 1, a_ = () => 2', /"a\$" of "p".* would both be the tool "p_a_"; rename/],
  [`export const ${'x'.repeat(127)} = () => 1`, /more than 128 characters; rename/],
])('does not start with names that cannot be served', async (source, message) => {
  const ended = await peerward(['mcp'], { cwd: onePeer(source) });
  expect(ended).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test("a failure has the peer's line and logs, bounded, and nothing of the host's", async () => {
  const source = `export function fail(size) {
  console.warn('about to fail', 'l'.repeat(size));
  throw Object.assign(new RangeError('no rate' + 'm'.repeat(size)), { retry: 'd'.repeat(size) });
}
export const ask = (_, host) => host.find();
export const large = (size) => 'x'.repeat(size);
export const refused = () => 1;`;
  const folder = projectWith(
    {
      admit: { module: './admit.mjs' },
      peers: { p: { from: './p.js', profile: 'artifact_reader', grants: { module: './grants.mjs' } } },
    },
    {
      'p.js': source,
      'grants.mjs': `export function find() {
        throw Object.assign(new Error('not found', { cause: new Error('PRIVATE') }), { query: 'PRIVATE' });
      }`,
      'admit.mjs': `export function admit({ operation }) {
        if (operation === 'refused') throw new Error('PRIVATE');
        return true;
      }`,
    },
  );
  const { call, stderr } = await connect(folder);
  const small = await call('p_fail', { input: 1 });
  expect(small.isError).toBe(true);
  expect(small.text).toMatch(/^ERR_THROWN: RangeError: no ratem\nat p\.js:3:\d+\n {2}3 \| throw Object/);
  expect(small.text).toContain('Data: {"retry":"d"}\nLogs:\n[warn] about to fail l');
  expect(small._meta).toHaveProperty(['peerward/receiptId']);
  const big = await call('p_fail', { input: 50_000 });
  expect(big.text).toContain('m'.repeat(1000));
  expect(big.text.length).toBeLessThan(18_000);

  const replies = [await call('p_ask'), await call('p_refused')];
  expect(replies.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^ERR_THROWN: Error: not found/),
    expect.stringMatching(/^ERR_DENIED/),
  ]);
  for (const secret of ['PRIVATE', 'grants.mjs', folder])
    expect(JSON.stringify(replies)).not.toContain(secret);
  await expect.poll(stderr).toMatch(/p_ask: ERR_THROWN[^]*grants\.mjs:2/);

  expect((await call('p_large', { input: 4_200_000 })).text).toMatch(/^ERR_LIMIT: .*8 MiB/);
  expect((await call('p_large', { input: 4_190_000 })).text).toHaveLength(4_190_002);
});

test('calls are tagged, and a reply names its receipt', async () => {
  const folder = projectWith(
    {
      admit: { module: './admit.mjs' },
      peers: { p: { from: './p.js', grants: { module: './grants.mjs' } } },
    },
    {
      'p.js': 'export const id = (_, host) => host.id()',
      'grants.mjs': 'export const id = (_, { callId }) => callId',
      'admit.mjs': `export const admit = ({ tags }) => tags.via === 'mcp' && tags.tool === 'p_id'`,
    },
  );
  const { text, _meta } = await (await connect(folder)).call('p_id');
  expect(JSON.parse(text)).toBe(_meta?.['peerward/receiptId']);
});
