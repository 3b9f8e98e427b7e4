import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { marked } from 'marked';
import { diffGraphs, exportGraph } from 'peerward/graph';
import { expect, test } from 'vitest';
import { diffMarkdown } from '../../../host/graph/export/text.js';
import { escapeLine } from '../../../host/support/terminal-text.js';
import { needs } from '../../support/requirements.js';
import { graphOf, HOSTILE, SHOP } from './graphs.js';

const SCHEMA = '../shared/vectors/public/sarif/sarif-schema-2.1.0.json';
const SECRET = `secret:${HOSTILE}`;
const hostile = graphOf([
  ...SHOP.slice(0, 4),
  ['grant:shop.fetch', SECRET],
  ['peer:shop', 'peer:b', 'denied'],
]);

test("SARIF is valid, points at the config's line, and makes no link of a label", async (context) => {
  needs(context, existsSync(SCHEMA), SCHEMA);
  const validate = addFormats(new Ajv({ strict: false })).compile(JSON.parse(readFileSync(SCHEMA, 'utf8')));
  const logOf = async (snapshot) => {
    const log = JSON.parse(await exportGraph(snapshot, { format: 'sarif' }));
    expect(validate(log), JSON.stringify(validate.errors)).toBe(true);
    return log.runs[0];
  };
  const [result] = (await logOf(hostile)).results;
  expect(result.locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: 'conf/peer%20ward.yaml' },
    region: { startLine: 4 },
  });
  expect(result.message.text).toContain('\\[a\\](b) {{0}}');
  expect((await logOf(graphOf(SHOP, { limits: { edges: 1 } }))).invocations[0].executionSuccessful).toBe(
    false,
  );
});

test('Graphviz takes the DOT, and draws a hostile label as it is', async (context) => {
  needs(context, spawnSync('dot', ['-V']).status === 0, 'Graphviz');
  const input = await exportGraph(hostile, { format: 'dot' });
  const { objects, edges } = JSON.parse(execFileSync('dot', ['-Tjson'], { input, encoding: 'utf8' }));
  const drawn = objects.map((node) => node._ldraw_.flatMap(({ text }) => text ?? []).join('|'));
  expect(drawn).toEqual(hostile.nodes.map(({ id }) => escapeLine(id)));
  expect(edges).toHaveLength(hostile.edges.length);
});

test('in Mermaid, a label holds nothing that is syntax', async () => {
  const [heading, ...lines] = (await exportGraph(hostile, { format: 'mermaid' })).trimEnd().split('\n');
  const label = String.raw`"(?:[A-Za-z\d .,/-]|#\d+;)+"`;
  expect([heading, lines.length]).toEqual(['flowchart LR', hostile.nodes.length + hostile.edges.length]);
  for (const line of lines)
    expect(line).toMatch(new RegExp(String.raw`^  n\d+(?:\[${label}\]| (?:-->|-\.-[x>])\|${label}\| n\d+)$`));
  expect(lines.join().replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code))).toContain(
    escapeLine(SECRET),
  );
});

test('in a pull request, a diff is code and fits a comment', () => {
  const tokens = marked.lexer(diffMarkdown(diffGraphs(graphOf([]), hostile)));
  expect(tokens.filter(({ type, raw }) => type !== 'code' && /script|init/.test(raw))).toEqual([]);
  expect(tokens.filter(({ type, raw }) => type === 'code' && raw.includes('<script>'))).toHaveLength(3);
  const large = graphOf(Array.from({ length: 5000 }, (_, index) => ['peer:a', `secret:${index}`]));
  const text = diffMarkdown(diffGraphs(graphOf([]), large));
  expect([text.length < 65_536, text.includes('more lines')]).toEqual([true, true]);
});
