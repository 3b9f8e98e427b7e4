import fc from 'fast-check';
import { codeTool } from 'peerward/agent';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as zod3 } from 'zod/v3';
import { declarationsOf, runScript, sharedHost, valueOf } from './support.js';

const host = sharedHost();
const execute = () => 1;

const declare = (tools, limits?) => declarationsOf(codeTool(host, { tools, limits }));

function typeErrorsIn(source: string) {
  const options = { strict: true, noEmit: true, lib: ['lib.es5.d.ts'], types: [] };
  const compilerHost = ts.createCompilerHost(options);
  const { readFile } = compilerHost;
  compilerHost.readFile = (name) => (name === 'script.ts' ? source : readFile(name));
  const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram(['script.ts'], options, compilerHost));
  return diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' '));
}

test('TypeScript accepts the calls that the schemas allow, and no others', () => {
  const Tree = z.object({
    name: z.string(),
    get children() {
      return z.array(Tree).optional();
    },
  });
  const tools = {
    'get-user': {
      inputSchema: z.object({
        id: z.number().int(),
        role: z.enum(['a', 'b']).default('a'),
        at: z.date().optional(),
      }),
      outputSchema: z.object({
        tags: z.array(z.union([z.string(), z.number()])),
        boss: z.string().nullable(),
      }),
      execute,
    },
    new: { inputSchema: Tree, execute },
    old: { inputSchema: zod3.object({ pair: zod3.tuple([zod3.string(), zod3.number()]) }), execute },
    group: {
      'a.b': {
        inputSchema: z.discriminatedUnion('kind', [
          z.object({ kind: z.literal('x'), x: z.number() }),
          z.object({ kind: z.literal('y') }),
        ]),
        execute,
      },
      counts: { inputSchema: z.record(z.string(), z.number()), execute },
      plain: execute,
    },
  };
  const uses = `
    tools['get-user']({ id: 1 }).then(({ tags, boss }) => { const all: (string | number | null)[] = [tags[0], boss]; });
    tools.new({ name: 'a', children: [{ name: 'b', children: [] }] });
    tools.old({ pair: ['a', 1] });
    tools.group['a.b']({ kind: 'y' });
    tools.group.counts({ a: 1 });
    tools.group.plain(1, 2);`;
  const mistakes = [
    "tools['get-user']()",
    "tools['get-user']({ id: 1, role: 'c' })",
    "tools['get-user']({ id: 1 }).then(({ boss }) => boss.length)",
    "tools.new({ name: 'a', children: [{ name: 1 }] })",
    "tools.old({ pair: [1, 'a'] })",
    "tools.group['a.b']({ kind: 'x' })",
    "tools.group.counts({ a: 'b' })",
  ].map((mistake) => `// @ts-expect-error\n${mistake};`);
  expect(typeErrorsIn([declare(tools), uses, ...mistakes].join('\n'))).toEqual([]);
});

test('descriptions, defaults and bounds are told in comments', () => {
  const inputSchema = z.object({
    size: z.number().int().max(50).default(10).describe('Rows a page.'),
    to: z.email(),
  });
  expect(declare({ list: { description: 'Lists\nrows.', inputSchema, execute } })).toBe(
    [
      'declare const tools: {',
      '  /** Lists rows. */',
      '  list(input: { /** Rows a page. @integer @default 10 @maximum 50 */ size?: number; /** @format "email" */ to: string }): Promise<unknown>;',
      '};',
    ].join('\n'),
  );
});

const PIECES = [
  '*/',
  '/*',
  '*',
  '/',
  '\\',
  '"',
  '`',
  '```',
  '\n',
  '\r',
  '\u2028',
  '\u200b',
  '}',
  ';',
  'type ',
  'a',
  '${',
];
const hostileText = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 12 })
  .map((pieces) => pieces.join(''));

function parse(tools) {
  const { description } = codeTool(host, { tools, limits: { descriptionBytes: 1_000_000 } });
  expect(description.match(/```/g)).toHaveLength(2);
  const file = ts.createSourceFile('tools.ts', declarationsOf({ description }), ts.ScriptTarget.Latest);
  expect(file.parseDiagnostics).toEqual([]);
  return file.statements;
}

test('no text of a tool can leave its comment or its string', () => {
  fc.assert(
    fc.property(hostileText, (text) => {
      const member = { description: text, default: text, pattern: text, enum: [text] };
      const inputSchema = { type: 'object', properties: { [text]: member }, description: text };
      const name = `tool${text.replace(/[\n\r]/g, '_')}`;
      const statements = parse({ [name]: { description: text, inputSchema, execute } });
      expect(statements).toHaveLength(1);
      const methods = statements[0].declarationList.declarations[0].type.members;
      expect(methods.map((method) => method.name.text)).toEqual([name]);
      const fields = methods[0].parameters[0].type.members;
      expect(fields.map((field) => [field.name.text, field.type.literal.text])).toEqual([[text, text]]);
    }),
  );
});

test('any JSON in a schema gives declarations that parse', () => {
  const keywords =
    'type properties required items prefixItems anyOf oneOf allOf enum const $ref $defs additionalProperties patternProperties nullable minItems description';
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keywords.split(' ')), tie('member'), { maxKeys: 4 }),
    member: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(
        'object',
        'array',
        'string',
        '#',
        '#/$defs',
        '#/properties/type',
        '#/%',
        true,
        false,
        null,
        -1,
        1,
      ),
      tie('schema'),
      fc.array(tie('member'), { maxLength: 3 }),
    ),
  }));
  fc.assert(
    fc.property(schema, (inputSchema) => void parse({ tool: { inputSchema, execute } })),
    { numRuns: 500 },
  );
});

test('references that double at each step, and deep nesting, stay small', () => {
  const $defs = Object.fromEntries(
    Array.from({ length: 60 }, (_, step) => [
      step,
      { prefixItems: Array(2).fill({ $ref: `#/$defs/${step + 1}` }) },
    ]),
  );
  let deep = {};
  for (let depth = 0; depth < 50_000; depth++) deep = { items: deep };
  const tools = {
    wide: { inputSchema: { $ref: '#/$defs/0', $defs }, execute },
    deep: { inputSchema: deep, execute },
  };
  expect(declare(tools).length).toBeLessThan(5000);
});

function manyTools(count: number) {
  const inputSchema = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
  const entries = Array.from({ length: count }, (_, number) => [
    `tool${number}`,
    { description: `Reads the record of kind ${number} from the archive, by its id.`, inputSchema, execute },
  ]);
  return {
    archive: Object.fromEntries(entries),
    billing: { listInvoices: { description: 'Shows what is due.', inputSchema, execute } },
  };
}

test('past its budget the description has only names, and a script can search and describe', async () => {
  const tools = manyTools(500);
  const { description } = codeTool(host, { tools });
  expect(description).toMatch(/tools\.\$search.*tools\.\$describe.*archive\.tool499, billing\.listInvoices/s);
  expect(description).not.toContain('Reads the record');

  const script =
    "const [best] = await tools.$search('invoice list'); return [best, await tools.$describe(best.name, 'archive.tool7')]";
  const { value, toolCalls } = await runScript(host, { tools }, script);
  expect(value[0]).toEqual({ name: 'billing.listInvoices', description: 'Shows what is due.' });
  expect(value[1]).toMatch(/listInvoices\(input: \{ id: string \}\).*kind 7 /s);
  expect(toolCalls).toEqual([]);
  const { error } = await runScript(host, { tools }, "await tools.$describe('billing.listInvoice')");
  expect(error.message).toContain('did you mean "billing.listInvoices"');
});

test('at the most tools, the description keeps to its budget and each can be called', async () => {
  const tools = manyTools(9999);
  const { description } = codeTool(host, { tools });
  expect(Buffer.byteLength(description)).toBeLessThan(35 * 1024);
  expect(description).toMatch(/and \d+ more/);
  expect(await valueOf(host, { tools }, "return await tools.archive.tool9998({ id: 'a' })")).toBe(1);
  expect(() => codeTool(host, { tools: manyTools(10_000) })).toThrow('limit of 10000 tools');
});

test('a date is declared as text, and a plain function may have a description', () => {
  const now = { outputSchema: z.object({ at: z.date() }), execute };
  const declared = declare({ now, add: Object.assign(() => 1, { description: 'Adds two numbers.' }) });
  expect(declared).toContain('Promise<{ /** @format "date-time" */ at: string }>');
  expect(declared).toContain('/** Adds two numbers. */');
});
