import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toolInputOf } from '../../../../host/serve/mcp/schemas/input-schema.js';
import { connect, projectWith } from './support.js';

const PEER = `import { contract } from 'peerward/peer';
import { z } from 'zod';
const echo = (input) => contract({ input, run: (value) => [value] });
const claim = (schema) => echo({
  '~standard': { version: 1, vendor: 'test', validate: (value) => ({ value }), jsonSchema: { input: () => schema } },
});
const circle = z.object({ kind: z.literal('circle'), radius: z.number() });
const line = z.object({ kind: z.literal('line'), ends: z.array(z.number()), name: z.string().optional() });
export const union = echo(z.discriminatedUnion('kind', [circle, line]));
export const top = claim({ type: 'object', oneOf: [z.toJSONSchema(circle), z.toJSONSchema(line)] });
export const list = claim({ $ref: '#/$defs/list', $defs: { list: { type: 'array' } } });
export const fields = echo(z.object({ ids: z.array(z.int()).nullable(), note: z.any(), either: z.int().or(z.string()) }));
export const plain = (value) => [value];`;

const AT_TOP = ['oneOf', 'anyOf', 'allOf', '$ref', 'not', 'if', 'enum', 'const'];

function expectStrict(schema) {
  expect(schema.type).toBe('object');
  expect(Object.keys(schema).filter((keyword) => AT_TOP.includes(keyword))).toEqual([]);
  for (const property of Object.values(schema.properties)) {
    expect(property).toHaveProperty('type');
    if (property.type.includes('array')) expect(property).toHaveProperty('items');
  }
}

test('every schema suits a strict client, and JSON text is parsed only where no string is allowed', async () => {
  const folder = projectWith({ peers: { p: { from: './p.js', modules: ['zod'] } } }, { 'p.js': PEER });
  const { call, listed } = await connect(folder, { flags: ['--scripts'] });
  const tools = await listed();
  expect(Object.keys(tools)).toHaveLength(6);
  for (const { inputSchema } of Object.values(tools)) expectStrict(inputSchema);
  expect(tools.p_union.inputSchema.properties.input.type).toBe('object');
  expect(tools.p_list.inputSchema.properties.input.type).toBe('array');
  expect(tools.p_top.inputSchema).toMatchObject({
    properties: { kind: { type: 'string' }, radius: { type: 'number' }, ends: { type: 'array' } },
    required: ['kind'],
    description: expect.stringContaining('{ kind: "circle", radius } or { kind: "line", ends, name? }'),
  });

  const inputOf = async (name, args) => JSON.parse((await call(name, args)).text)[0];
  const circle = { kind: 'circle', radius: 1 };
  expect(await inputOf('p_union', { input: circle })).toEqual(circle);
  expect(await inputOf('p_union', { input: JSON.stringify(circle) })).toEqual(circle);
  expect(await inputOf('p_top', circle)).toEqual(circle);
  expect(await inputOf('p_list', { input: '[1,2,3]' })).toEqual([1, 2, 3]);
  for (const input of ['[1,', '5']) expect(await inputOf('p_list', { input })).toBe(input);
  expect(await inputOf('p_fields', { ids: '[1]', note: '[1]', either: '1' })).toEqual({
    ids: [1],
    note: '[1]',
    either: '1',
  });
  expect(await inputOf('p_plain', { input: '[1,2,3]' })).toBe('[1,2,3]');
  expect((await call('run_script', { script: 'return input.length', input: [1, 2, 3] })).text).toBe('3');
  expect((await call('p_list', { input: '[9007199254740993]' })).text).toMatch(/^ERR_VALUE: .*too large/);
});

test('a listed schema accepts the inputs that the real one expects', () => {
  const ajv = new Ajv2020({ strict: false, validateSchema: false });
  const value = fc.constantFrom(
    1,
    1.5,
    'x',
    true,
    null,
    [],
    [1],
    ['x'],
    {},
    { a: 1 },
    { a: 'x', b: [1] },
    { b: { a: 1 } },
  );
  const { schema } = fc.letrec((tie) => {
    const some = fc.array(tie('schema'), { minLength: 1, maxLength: 3 });
    // A reference to the top stands only under a property, where it cannot loop.
    const property = fc.oneof(tie('schema'), fc.constant({ $ref: '#' }));
    return {
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom({}, { type: 'integer' }, { type: ['string', 'array'] }, { $ref: '#/$defs/numbers' }),
        fc.record({ enum: fc.array(value, { minLength: 1, maxLength: 3 }) }),
        fc.record({
          properties: fc.record({ a: property, b: property }, { requiredKeys: [] }),
          required: fc.subarray(['a', 'b']),
          additionalProperties: fc.boolean(),
        }),
        fc.record({ oneOf: some }),
        fc.record({ anyOf: some }),
        fc.record({ allOf: some }),
      ),
    };
  });
  let accepted = 0;
  fc.assert(
    fc.property(schema, fc.boolean(), fc.array(value, { minLength: 12 }), (body, isObject, inputs) => {
      const $defs = { numbers: { type: 'array', items: { type: 'number' } } };
      const real = JSON.parse(JSON.stringify({ ...body, ...(isObject && { type: 'object' }), $defs }));
      const { schema: listed, isWrapped } = toolInputOf(real);
      expect(Object.keys(listed).filter((keyword) => AT_TOP.includes(keyword))).toEqual([]);
      const [isValid, isListed] = [ajv.compile(real), ajv.compile(listed)];
      for (const input of inputs) {
        if (isValid(input)) accepted += 1;
        if (isWrapped) expect(isListed({ input })).toBe(isValid(input));
        else if (isValid(input)) expect(isListed(input)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 150 },
  );
  expect(accepted).toBeGreaterThan(100);
});

test('references that loop or multiply are listed', () => {
  const twice = (index) => ({ anyOf: [0, 1].map(() => ({ $ref: `#/$defs/${index + 1}` })) });
  const $defs = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [index, twice(index)]));
  for (const top of [{ $ref: '#/$defs/0', $defs }, { allOf: [{ $ref: '#' }, { $ref: '#/%' }] }]) {
    expectStrict(toolInputOf(top).schema);
    expectStrict(toolInputOf({ ...top, type: 'object' }).schema);
  }
});
