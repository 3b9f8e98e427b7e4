import fc from 'fast-check';
import { exportGraph, findPaths } from 'peerward/graph';
import { expect, test } from 'vitest';
import { company, SHOP, snapshotOf } from './report-graphs.js';
import { choose, drawn, listed, lit, openReport, textOf } from './report-support.js';

const reached = (page) => listed(page, /^Reaches/);

test('the file works offline, and shows findings before the graph', async (context) => {
  const page = await openReport(context, SHOP);
  expect(await textOf(page, '#verdict')).toBe('Failed: 2 findings');
  expect(await page.locator('h2').allTextContents()).toEqual(['Findings', 'Graph']);
  expect(await page.locator('#findings .badge').allTextContents()).toEqual(['critical', 'high']);
  expect(await textOf(page, '#notices')).toBe('');
  expect(await textOf(page, '#legend')).toMatch(/client.*secret.*opaque.*in a finding.*guards/);
  expect(await lit(page)).toHaveLength(SHOP.nodes.length);

  await page.getByRole('button', { name: /scripts-run-commands/ }).click();
  expect(await lit(page)).toEqual([
    'asset:command/node',
    'grant:@scripts.run',
    'operation:@scripts.run',
    'peer:@scripts',
  ]);
  expect(await textOf(page, '#panel')).toContain('asset:command/noderuns · allowed · peerward.yaml:16');
});

test('a click on a node lights up what it reaches, and marks an opaque grant', async (context) => {
  const page = await openReport(context, SHOP);
  const { position } = (await drawn(page, 'node')).find(({ id }) => id === 'client:shop');
  await page.locator('#canvas').click({ position });
  expect(await lit(page)).toEqual([
    'asset:host/https://api.example.com',
    'client:shop',
    'grant:pricing.rate',
    'opaque grant:pricing.stock',
    'operation:pricing.quote',
    'secret:RATES_TOKEN',
  ]);
  expect(await textOf(page, '#panel')).toMatch(
    /because grant:pricing\.stock is opaque.*pricing\.stockopaque/,
  );

  await page.getByRole('button', { name: 'Clear' }).click();
  expect(await lit(page)).toHaveLength(SHOP.nodes.length);
});

test('a node reaches, and is reached by, the same nodes on the page as in a search', async (context) => {
  const anId = fc.nat(8).map((number) => `peer:${number}`);
  const aState = fc.constantFrom('possible', 'allowed', 'proven', 'blocked', 'denied');
  const anEdge = fc.tuple(anId, fc.constantFrom('calls', 'uses', 'guards'), anId, aState);
  for (const edges of fc.sample(fc.array(anEdge, { minLength: 18, maxLength: 30 }), 2)) {
    const snapshot = snapshotOf(edges);
    const page = await openReport(context, snapshot);
    for (const { id } of snapshot.nodes) {
      await choose(page, id);
      const ends = findPaths(snapshot, { from: id, to: '*' }).paths.map((path) => path.at(-1).to);
      const back = findPaths(snapshot, { from: '*', to: id }).paths.filter(([{ from }]) => from !== id);
      const starts = back.map(([{ from }]) => from);
      expect(await lit(page)).toEqual([...new Set([id, ...ends, ...starts])].sort());
      expect(await listed(page, /^Reached by/)).toEqual(starts);
      const lines = await page.locator('#panel summary').allTextContents();
      expect(lines.map((line) => line.split('→').length)).toEqual(
        back.map(({ length }) => Math.min(length, 5)),
      );
    }
  }
});

test('search finds words in ids and labels, in any case', async (context) => {
  const page = await openReport(context, SHOP);
  await page.getByRole('searchbox').fill(' SITE grant ');
  expect(await listed(page)).toEqual(['grant:site.files']);
  await expect.poll(() => lit(page), { timeout: 50_000 }).toEqual(['grant:site.files']);
  await page.getByRole('searchbox').fill('opaque');
  expect(await listed(page)).toEqual(['grant:pricing.stock']);
  await choose(page, '.*');
  expect(await textOf(page, '#panel')).toMatch(/^0 nodes foundThe selector must match a whole id/);
});

test('an edge whose state is turned off is neither drawn nor followed', async (context) => {
  const page = await openReport(context, SHOP);
  await choose(page, 'client:shop');
  await page.getByLabel('allowed').uncheck();
  expect(await reached(page)).toEqual(['operation:pricing.quote', 'grant:pricing.rate']);
  expect(await textOf(page, '#status')).toBe(
    'Drawn: 17 nodes and 8 edges. Hidden: 9 edges. Lit: 3 nodes and 2 edges.',
  );
  await page.getByLabel('allowed').check();
  expect(await reached(page)).toHaveLength(5);
});

test('the keyboard alone opens a finding, searches, walks the graph and moves the view', async (context) => {
  const page = await openReport(context, SHOP);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press('Tab', 'Tab', 'ArrowDown', 'Enter');
  expect(await textOf(page, 'h3:focus')).toMatch(/^peer:pricing reaches/);
  await press('/', ...'client', 'ArrowDown', 'ArrowDown', 'Enter');
  expect(await textOf(page, 'h3:focus')).toBe('client:shop');
  await press('ArrowDown', 'ArrowDown', 'Enter');
  expect(await textOf(page, 'h3:focus')).toBe('secret:RATES_TOKEN');
  await press('ArrowDown', 'ArrowDown', 'Enter');
  await page.getByText('calls · receipted · peerward.yaml:1').waitFor();
  await press('Escape');
  expect(await textOf(page, 'h3:focus')).toBe('17 nodes');

  await press(...SHOP.nodes.map(() => 'Tab'), 'Tab');
  const place = async () => (await drawn(page, 'node'))[0].position;
  const fitted = await place();
  for (const key of ['ArrowLeft', '+', '-']) {
    await press(key);
    expect(await place()).not.toEqual(fitted);
    await press('0');
    expect(await place()).toEqual(fitted);
  }
});

test('the theme follows the system, and its button changes the page and the drawing', async (context) => {
  const page = await openReport(context, SHOP, { colorScheme: 'dark' });
  const brightness = async () => {
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const [{ fill }] = await drawn(page, 'node');
    return [background, fill].map((colour) => (Number(colour.match(/\d+/g)[1]) < 128 ? 'dark' : 'light'));
  };
  expect(await brightness()).toEqual(['dark', 'dark']);
  await page.getByRole('button', { name: 'Light theme' }).click();
  expect(await brightness()).toEqual(['light', 'light']);
});

test('markup in a snapshot stays text, and hidden characters show', async (context) => {
  const markup = `</script><!-- script --><img src=x onerror="document.title=1">$&'\`é🙂`;
  const at = { file: markup, line: 1 };
  const snapshot = snapshotOf([['peer:@scripts', 'uses', `asset:command/${markup}`]], (builder) => {
    builder.node(`asset:command/${markup}`, { note: markup }, at);
    builder.node('tool:a\u202Eb\nc');
    builder.leftOut(markup, at);
  });
  expect(await exportGraph(snapshot, { format: 'html' })).not.toContain('onerror="');
  const page = await openReport(context, snapshot);
  expect(await listed(page)).toContain('tool:a\\u202eb\\nc');
  await choose(page, 'onerror');
  expect(await textOf(page, '#panel')).toContain(`asset:command/${markup}${markup}:1note: ${markup}`);
  expect(await textOf(page, '#findings')).toContain(markup);
  expect(await textOf(page, '#notices')).toContain(`${markup}:1: ${markup}`);
  expect(await page.locator('img').count()).toBe(0);
});

test("the file's own policy refuses markup and styles that are not its own", async (context) => {
  const page = await openReport(context, SHOP);
  const writing = page.evaluate(() => (document.body.innerHTML = '<b>'));
  await expect(writing).rejects.toThrow(/TrustedHTML/);
  await expect(page.addStyleTag({ content: 'body { display: none }' })).rejects.toThrow();
  expect(await page.locator('h1').isVisible()).toBe(true);
  expect(page.events.splice(0).join()).toMatch(/Content Security Policy/);
});

test('an incomplete snapshot does not pass, and says why', async (context) => {
  const page = await openReport(
    context,
    snapshotOf([], (builder) => builder.reached('files')),
  );
  expect(await textOf(page, '#verdict')).toBe('Incomplete');
  expect(await page.locator('#notices').innerText()).toMatch(/snapshot is incomplete.*limit files=/s);
});

test('a mistyped selector fails the verdict, and one for an absent kind is only reported', async (context) => {
  const rule = { id: 'keys', severity: 'high', minState: 'possible', from: ['peer:x'], to: ['skill:*'] };
  const page = await openReport(context, snapshotOf([]), { policy: { builtIn: true, rules: [rule] } });
  expect(await textOf(page, '#verdict')).toBe('Failed: 1 mistake in the policy');
  expect(await page.locator('#notices').innerText()).toMatch(
    /typo.*peer:x matches nothing.*1 remark.*skill:\* matches/s,
  );
});

test('2,000 nodes open with readable names, Fit shows them all, and a choice draws only its reach', async (context) => {
  const page = await openReport(context, company(200));
  expect((await drawn(page, '#0'))[0].fontSize).toBeGreaterThanOrEqual(11);
  expect(await textOf(page, '#hint')).toMatch(/^Drag to see more/);
  await page.getByRole('button', { name: 'Fit' }).click();
  expect(await textOf(page, '#hint')).toMatch(/^Zoom in/);
  const { width, height } = await page.locator('#canvas').boundingBox();
  const places = (await drawn(page, 'node.crowded')).map(({ position }) => position);
  const inView = places.filter(({ x, y }) => x > 0 && x < width && y > 0 && y < height);
  expect(new Set(inView.map(({ x, y }) => `${Math.round(x)} ${Math.round(y)}`)).size).toBe(2000);
  await page.getByRole('button', { name: 'Show more (1,950 left)' }).click();
  expect(await listed(page)).toHaveLength(100);
  await choose(page, 'peer:team-0039');
  const nodes = await drawn(page, 'node');
  expect(nodes).toHaveLength(9);
  expect(nodes[0].fontSize).toBeGreaterThanOrEqual(11);
});

test('a node that is past what can be drawn at once is still found and followed', async (context) => {
  const page = await openReport(context, company(310));
  expect(await textOf(page, '#status')).toMatch(/^Drawn: only 3,000 nodes .* of 3,100 nodes/);
  await choose(page, 'peer:team-0309');
  expect(await drawn(page, 'node')).toHaveLength(9);
});

test('past reportBytes, findings and their paths stay, and the page counts the rest', async (context) => {
  const page = await openReport(context, company(200), { limits: { reportBytes: 12_000 } });
  expect(await textOf(page, '#notices')).toMatch(
    /leaves out [\d,]+ of 2,000 nodes, [\d,]+ of 2,798 edges\..*reportBytes=12000/,
  );
  expect(await page.locator('#findings button').count()).toBe(5);
  await choose(page, 'peer:team-0199');
  expect(await reached(page)).toContain('secret:team-0199');

  const bare = await openReport(context, SHOP, { limits: { reportBytes: 1 } });
  expect(await textOf(bare, '#verdict')).toBe('Failed: 2 findings');
  expect(await textOf(bare, '#notices')).toContain('leaves out 2 of 2 findings, 17 of 17 nodes');
});

test('the data never passes reportBytes, and leaves no edge or path dangling', async () => {
  const snapshot = company(80);
  const holds = async (reportBytes) => {
    const html = await exportGraph(snapshot, { format: 'html', limits: { reportBytes } });
    const [, base64] = /<script id="data"[^>]*>([^<]*)/.exec(html);
    expect(base64.length).toBeLessThanOrEqual(reportBytes);
    const { nodes, edges, findings, rules } = JSON.parse(Buffer.from(base64, 'base64').toString());
    expect(findings.filter(({ rule }) => !rules.some(({ id }) => id === rule))).toEqual([]);
    expect(edges.filter(({ from, to }) => !nodes[from] || !nodes[to])).toEqual([]);
    expect(findings.flatMap(({ paths }) => paths.flat()).filter((edge) => !edges[edge])).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.integer({ min: 512, max: 8000 }), holds), { numRuns: 40 });
});
