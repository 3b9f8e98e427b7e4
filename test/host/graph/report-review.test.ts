/** The report as a security reviewer uses it, mostly on `examples/graph`. */
import { posix } from 'node:path';
import fc from 'fast-check';
import { findPaths, scanGraph } from 'peerward/graph';
import { expect, test } from 'vitest';
import * as forBrowser from '../../../host/graph/report/page/node-builtins.js';
import { company, SHOP, snapshotOf } from './report-graphs.js';
import { choose, drawn, listed, lit, openReport, serve, textOf, visit } from './report-support.js';

const EXAMPLE = await scanGraph('examples/graph');
const PATIENT = { timeout: 50_000 };

const press = (page, name) => page.getByRole('button', { name }).click();
const zoomOf = (page) => page.locator('#canvas').evaluate((canvas) => canvas._cyreg.cy.zoom());

/** Sets the fragment, as following a link does, and waits until the page has handled it. */
const follow = (page, fragment) =>
  page.evaluate(async (fragment) => {
    const changed = new Promise((resolve) => addEventListener('hashchange', resolve, { once: true }));
    location.hash = fragment;
    await changed;
  }, fragment);

/** Resizes the window, and waits until the drawing has followed. */
async function resize(page, width) {
  await page.setViewportSize({ width, height: 900 });
  await page.locator('#canvas').evaluate((canvas) => void canvas._cyreg.cy.resize());
}

test('a secret lists and lights who reaches it, with a path for each, and who might', async (context) => {
  const page = await openReport(context, EXAMPLE);
  await choose(page, 'secret:FEED_TOKEN');
  const known = [
    'skill:restock',
    'tool:shop',
    'peer:catalog',
    'operation:catalog.publish',
    'grant:catalog.fetch',
  ];
  const callers = ['client:shop', 'operation:pricing.quote', 'peer:pricing'];
  expect(await listed(page, /^Reached by 5 nodes/)).toEqual(known);
  expect((await listed(page, /^Might be reached by 4/)).sort()).toEqual(
    [...callers, 'grant:pricing.audit'].sort(),
  );
  expect(await lit(page, 'node.maybe')).toEqual([...callers, 'opaque grant:pricing.audit'].sort());
  expect(await lit(page)).toEqual(
    [...known, ...callers, 'opaque grant:pricing.audit', 'secret:FEED_TOKEN'].sort(),
  );

  await page.getByText('Path: tool:shop → operation:catalog.publish → grant:catalog.fetch → secret:').click();
  expect(await textOf(page, '#panel details[open] ul')).toMatch(
    /^tool:shopcalls · declared · .*SKILL\.md:\d+.*secret:FEED_TOKENattaches · allowed · peerward\.yaml:\d+$/,
  );

  await choose(page, 'secret:SHOP_KEY');
  expect(await textOf(page, '#panel')).toMatch(/Reached by 0 nodesMight be reached by 6 more nodes/);
});

test('opaque grants that would bury a short path are listed, and not drawn', async (context) => {
  const snapshot = snapshotOf([['peer:a', 'reads', 'secret:KEY']], (builder) => {
    for (let index = 0; index < 80; index++) builder.node(`grant:b.${index}`, { opaque: 'true' });
  });
  const page = await openReport(context, snapshot, { fragment: '#node=secret:KEY' });
  expect(await lit(page)).toEqual(['peer:a', 'secret:KEY']);
  expect(await textOf(page, '#panel')).toMatch(/Might be reached by 80 more nodes.*too many to draw/);
});

test('each kind of finding is explained, and its row is marked', async (context) => {
  const rule = { severity: 'low', minState: 'possible', from: ['client:shop'], to: ['secret:*'] };
  const rules = [
    { ...rule, id: 'forbid', description: 'Keys stay <b>here</b>' },
    { ...rule, id: 'both', andTo: ['asset:host/*'] },
    { ...rule, id: 'require', control: ['control:review'] },
  ];
  const page = await openReport(context, SHOP, { policy: { builtIn: true, rules } });
  const reasons = [
    /must not run commands.*anyone who can influence its input/,
    /must not also reach the network.*could send what it reads/,
    /Keys stay <b>here<\/b>.*forbids every path from client:shop to secret:\*/,
    /both secret:\* and asset:host\/\*/,
    /requires control:review on every path/,
  ];
  for (const [place, reason] of reasons.entries()) {
    const row = page.locator('#findings button').nth(place);
    await row.click();
    expect(await textOf(page, '#panel')).toMatch(
      new RegExp(`Why it is a problem.*${reason.source}.*How to fix it`),
    );
    expect(await textOf(page, '[aria-current=true]')).toBe(await row.textContent());
  }
  await page.keyboard.press('Escape');
  expect(await page.locator('[aria-current]').count()).toBe(0);
});

test('a link to a finding far down the list marks its row, on the server too', async (context) => {
  const edges = Array.from({ length: 60 }, (_, index) => [
    [`peer:${index + 10}`, 'reads', 'secret:KEY'],
    [`peer:${index + 10}`, 'connects', 'asset:host/a.example'],
  ]);
  const { url } = await serve(snapshotOf(edges.flat()));
  const page = await visit(context, `${url}#rule=built-in/read-and-send&from=peer:69`);
  expect(await textOf(page, '[aria-current=true]')).toContain('peer:69 reaches');
  expect(await textOf(page, '#panel')).toContain('could send what it reads');
});

test('the choice, filters and search survive Back, Forward, a reload and sharing', async (context) => {
  const page = await openReport(context, EXAMPLE);
  const stateOf = (page) =>
    page.evaluate(() => ({
      texts: ['#panel', '#status', '[aria-current]'].map((each) => document.querySelector(each)?.textContent),
      inputs: [...document.querySelectorAll('input')].map(({ checked, value }) => [checked, value]),
    }));
  const steps = [
    () => page.getByRole('button', { name: 'secret:FEED_TOKEN' }).click(),
    () => page.getByLabel('declared').uncheck(),
    () => press(page, /read-and-send/),
    () => page.getByLabel('Draw only what is lit').check(),
    async () => {
      await page.getByRole('searchbox').pressSequentially('a&b #%');
      await page.getByText('Lit: 0 nodes').waitFor();
    },
  ];
  const states = [await stateOf(page)];
  for (const step of steps) {
    await step();
    states.push(await stateOf(page));
  }
  expect(new Set(states.map((state) => JSON.stringify(state))).size).toBe(states.length);
  await page.reload();
  for (const state of states.toReversed()) {
    await expect.poll(() => stateOf(page), PATIENT).toEqual(state);
    if (state !== states[0]) await page.goBack();
  }
  for (const state of states.slice(1, 3)) {
    await page.goForward();
    await expect.poll(() => stateOf(page), PATIENT).toEqual(state);
  }
  expect(new URL(page.url()).hash).toBe('#node=secret:FEED_TOKEN&hide=declared');
  expect(await stateOf(await visit(context, page.url()))).toEqual(states[2]);

  await page.goto('about:blank');
  await page.goBack();
  await expect.poll(() => stateOf(page), PATIENT).toEqual(states[2]);
});

test('a stale or hostile address changes nothing but the view', async (context) => {
  const page = await openReport(context, EXAMPLE, { fragment: '#node=secret:GONE&hide=possible' });
  expect(await textOf(page, '#panel')).toMatch(
    /^19 nodesThe address names a node .* not in this report.*hides 1 edge/,
  );
  const markup = '<img src=x onerror=alert(1)>';
  for (const fragment of [
    `node=${markup}`,
    'node=__proto__&hide=constructor,__proto__,,&draw=%00',
    'node=0&rule=%E0%A4%A&from',
    'rule=built-in/read-and-send&from=peer:pricing',
  ]) {
    await follow(page, fragment);
    expect(await textOf(page, '#panel')).toMatch(/^19 nodesThe address names .* this report\.client:shop/);
    expect(await textOf(page, '#status')).toMatch(/^Drawn: 19 nodes and 19 edges/);
  }
  await follow(page, `search=${markup}:${'*a'.repeat(50_000)}`);
  expect(await page.getByRole('searchbox').inputValue()).toHaveLength(1024);
  expect(await textOf(page, 'h3')).toBe('0 nodes found');
  expect(await page.locator('img').count()).toBe(0);
  expect(await textOf(page, '#verdict')).toBe('Failed: 1 finding');
});

test.for([
  ['the example', EXAMPLE, 'secret:FEED_TOKEN'],
  ['60 nodes', company(6), 'peer:team-0005'],
  ['120 nodes', company(12), 'peer:team-0011'],
])('drawn names are at least 11 px at every width, for %s', async ([, snapshot, id], context) => {
  const page = await openReport(context, snapshot, { fragment: `#node=${id}&draw=all` });
  for (const width of [820, 390, 1440]) {
    await resize(page, width);
    const nodes = await drawn(page, 'node');
    expect(Math.min(...nodes.map(({ fontSize }) => fontSize))).toBeGreaterThanOrEqual(11);
    const canvas = await page.locator('#canvas').boundingBox();
    const isInView = ({ position: { x, y } }) => x > 0 && x < canvas.width && y > 0 && y < canvas.height;
    const wanted = snapshot === EXAMPLE ? nodes : await drawn(page, '.chosen');
    expect(wanted.filter(isInView)).toHaveLength(snapshot === EXAMPLE ? 19 : 1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
});

test('keys and buttons zoom, and the zoom stays through every other change', async (context) => {
  const page = await openReport(context, EXAMPLE);
  const fitted = await zoomOf(page);
  await page.locator('#canvas').click({ position: { x: 3, y: 3 } });
  expect(await page.locator('#canvas:focus').count()).toBe(1);
  await page.keyboard.press('+');
  const zoomed = await zoomOf(page);
  expect(zoomed).toBeGreaterThan(fitted);
  await press(page, 'Zoom in');
  expect(await zoomOf(page)).toBeGreaterThan(zoomed);
  await press(page, 'Zoom out');

  const { position } = (await drawn(page, 'node')).find(({ id }) => id === 'operation:catalog.publish');
  for (const change of [
    () => page.locator('#canvas').click({ position }),
    // Cytoscape reports this when the pointer passes over a node.
    () => page.locator('#canvas').evaluate((canvas) => void canvas._cyreg.cy.resize()),
    () => choose(page, 'skill:restock'),
    () => page.getByLabel('possible').uncheck(),
    () => page.getByLabel('Draw only what is lit').check(),
    () => resize(page, 1200),
  ]) {
    await change();
    expect(await zoomOf(page)).toBeCloseTo(zoomed);
  }
  await press(page, 'Fit');
  expect(await zoomOf(page)).toBeLessThan(zoomed);
});

test('a filter says what it hides, and the counts are those of the drawing', async (context) => {
  const page = await openReport(context, EXAMPLE);
  const expectCounts = async () => {
    const edges = await drawn(page, 'edge:visible');
    const litEdges = edges.filter(({ opacity }) => opacity === 1).length;
    expect(await textOf(page, '#status')).toMatch(
      new RegExp(
        `and ${edges.length} edges\\. Hidden: .* Lit: ${(await lit(page)).length} nodes? and ${litEdges} edge`,
      ),
    );
  };
  await page.getByLabel('allowed').uncheck();
  await choose(page, 'client:shop');
  expect(await textOf(page, '#panel')).toMatch(
    /hides 16 edges \(allowed\).*Reaches 0 nodesHidden edges add 4 more nodes.*pricing\.audit is opaque/,
  );
  await expectCounts();
  await choose(page, 'secret:FEED_TOKEN');
  expect(await textOf(page, '#panel')).toMatch(
    /Reached by 0 nodesHidden edges add 5 more nodes.*pricing\.audit/,
  );
  await expectCounts();
  await press(page, /read-and-send/);
  expect(await textOf(page, '#panel')).toMatch(/hides 16 edges.*offers · allowed · \S+ · hidden/);
  await expectCounts();
  await page.getByLabel('Draw only what is lit').check();
  await expectCounts();

  await press(page, 'Show all edges');
  expect(await page.getByLabel('allowed').isChecked()).toBe(true);
  expect(await textOf(page, '#status')).toBe('Drawn: 6 nodes and 5 edges. Lit: 6 nodes and 5 edges.');
  expect(await textOf(page, '#panel')).not.toMatch(/hid/);
});

test('a double click chooses the row or the node that it began on', async (context) => {
  const page = await openReport(context, EXAMPLE, { fragment: '#draw=lit' });
  for (const id of ['peer:pricing', 'operation:catalog.publish', 'grant:catalog.workspace.read']) {
    await page.getByRole('button', { name: id }).dblclick();
    expect(await textOf(page, 'h3:focus')).toBe(id);
    await page.keyboard.press('Escape');
  }
  const { position } = (await drawn(page, 'node')).find(({ id }) => id === 'client:shop');
  await page.locator('#canvas').dblclick({ position });
  expect(await textOf(page, 'h3')).toBe('client:shop');
});

test('search takes the selectors of the command line', async (context) => {
  const ends = [
    'pay.example',
    'https://pay.example',
    'https://xn--bcher-kva.example',
    'https://*.cdn.example',
  ]
    .map((host) => `asset:host/${host}`)
    .concat('asset:folder/site', 'secret:A_TOKEN', 'secret:B_KEY');
  const snapshot = snapshotOf(ends.map((id, index) => [`peer:${index}`, 'reaches', id]));
  const page = await openReport(context, snapshot);
  for (const selector of [
    'secret:*',
    '*:*_TOKEN',
    'asset:host/PAY.example:443',
    'asset:host/bücher.example',
    'asset:host/*.Bücher.example',
    'asset:host/bücher.*',
    'asset:host/img.cdn.example',
    'asset:folder/./site/a/../',
    'secret:site/.env',
  ]) {
    await page.getByRole('searchbox').fill(selector);
    const { paths } = findPaths(snapshot, { from: 'peer:*', to: selector });
    expect((await listed(page)).sort(), selector).toEqual(
      [...new Set(paths.map((path) => path.at(-1).to))].sort(),
    );
  }
  for (const [text, first] of [
    ['secret:*', 'secret:A_TOKEN'],
    ['secret', 'secret:A_TOKEN'],
    ['asset:folder/site/a', 'asset:folder/site'],
  ]) {
    await choose(page, text);
    expect(await textOf(page, 'h3:focus')).toBe(first);
  }
  await choose(page, 'secrets:*');
  expect(await textOf(page, '#panel')).toMatch(/unknown kind; did you mean "secret"\?$/);

  await choose(page, 'asset:host/https://pay.example');
  expect(await listed(page, /^Reached by/)).toEqual(['peer:0', 'peer:1']);
});

test("the page tidies a selector's path as Node does", () => {
  const aPath = fc.array(fc.constantFrom('/', '.', '..', 'a', '*', '\\')).map((parts) => parts.join(''));
  fc.assert(fc.property(aPath, (path) => forBrowser.posix.normalize(path) === posix.normalize(path)));
});

test('possible, declared and allowed edges differ in their dashes, as the legend shows', async (context) => {
  const page = await openReport(context, EXAMPLE);
  const patterns = new Set();
  for (const state of ['possible', 'declared', 'allowed']) {
    const [{ dashes }] = await drawn(page, `edge.${state}`);
    const sample = page.locator('#legend li', { hasText: `${state}:` }).locator('path[stroke]');
    expect(await sample.getAttribute('stroke-dasharray')).toBe(dashes);
    patterns.add(dashes);
  }
  expect(patterns.size).toBe(3);
});

test('a click on empty space keeps the choice, and Clear returns to the full list', async (context) => {
  const page = await openReport(context, EXAMPLE, { fragment: '#node=secret:FEED_TOKEN' });
  const fitted = await zoomOf(page);
  await page.locator('#canvas').click({ position: { x: 3, y: 3 } });
  await page.keyboard.press('+');
  expect(await zoomOf(page)).toBeGreaterThan(fitted);
  expect(await textOf(page, 'h3')).toBe('secret:FEED_TOKEN');

  const clear = page.getByRole('button', { name: 'Clear' });
  for (const next of [
    () => press(page, /read-and-send/),
    () => page.getByRole('searchbox').fill('shop'),
    () => {},
  ]) {
    await clear.click();
    expect(await textOf(page, 'h3:focus')).toBe('19 nodes');
    expect(new URL(page.url()).hash).toBe('');
    expect(await clear.isDisabled()).toBe(true);
    await next();
  }
});

test.for([820, 390])(
  'at %i px the whole answer is on the page, and the drawing is one press away',
  async (width, context) => {
    const page = await openReport(context, EXAMPLE, { viewport: { width, height: 850 } });
    const isOnScreen = async (selector) => {
      const { y, height } = await page.locator(selector).boundingBox();
      return y > -1 && y + height < 851;
    };
    // Whatever covers the heading, such as the search bar, would be found in its place.
    const isHeadingSeen = () =>
      page.locator('h3').evaluate((heading) => {
        const { x, y } = heading.getBoundingClientRect();
        return document.elementFromPoint(x + 2, y + 2) === heading;
      });
    for (const name of ['secret:FEED_TOKEN', /read-and-send/]) {
      await press(page, name);
      expect(await isHeadingSeen()).toBe(true);
      const last = await page.locator('#panel li').last().boundingBox();
      expect(last.y + last.height).toBeLessThan((await page.locator('#canvas').boundingBox()).y);
    }

    await page
      .locator('#panel li')
      .last()
      .evaluate((row) => row.scrollIntoView());
    expect(await isOnScreen('#to-drawing')).toBe(true);
    await press(page, 'Go to the drawing');
    expect(await isOnScreen('#canvas:focus')).toBe(true);
    const canvas = await page.locator('#canvas').boundingBox();
    for (const chosen of ['grant:catalog.fetch', 'secret:FEED_TOKEN']) {
      const { position } = (await drawn(page, 'node')).find(({ id }) => id === chosen);
      await page.locator('#canvas').click({ position });
      expect(await textOf(page, 'h3')).toBe(chosen);
      expect(Math.abs((await page.locator('#canvas').boundingBox()).y - canvas.y)).toBeLessThan(2);
    }
    await press(page, 'Go to the details');
    expect(await isHeadingSeen()).toBe(true);
  },
);

test('a click finds its node after the panel has pushed the drawing down', async (context) => {
  // The window cuts off only the legend, so the drawing moves without a scroll or a change of size.
  const viewport = { width: 820, height: 1500 };
  const page = await openReport(context, EXAMPLE, { viewport, fragment: '#node=secret:FEED_TOKEN' });
  await page.locator('#canvas').click({ position: { x: 3, y: 3 } });
  await page.locator('#panel summary').first().click();
  await page.locator('#panel details[open] ul').waitFor();
  const { position } = (await drawn(page, 'node')).find(({ id }) => id === 'peer:catalog');
  await page.locator('#canvas').click({ position });
  expect(await textOf(page, 'h3')).toBe('peer:catalog');
});

test('the legend explains the colour of every lit edge', async (context) => {
  const page = await openReport(context, EXAMPLE, { fragment: '#node=secret:FEED_TOKEN' });
  const colours = [];
  for (const hasText of ['to or from the chosen node', 'leads to an opaque node', 'path of a finding']) {
    const sample = page.locator('#legend li', { hasText }).locator('svg');
    colours.push(await sample.evaluate((each) => getComputedStyle(each).color.replaceAll(' ', '')));
  }
  expect(new Set((await drawn(page, 'edge.lit')).map(({ line }) => line))).toEqual(new Set(colours));
  expect((await drawn(page, 'edge.maybe'))[0].line).toBe(colours[1]);
  expect((await drawn(page, 'edge.flagged'))[0].line).toBe(colours[2]);
});

test("the scan's labels are put in plain words, and a user's own stay as written", async (context) => {
  const page = await openReport(context, EXAMPLE);
  const details = (page) => page.locator('#panel > h3 ~ p.quiet').allTextContents();
  await choose(page, 'secret:FEED_TOKEN');
  expect(await details(page)).toEqual(['peerward.yaml:19', 'Its value is kept in an environment variable.']);
  for (const { id, labels } of EXAMPLE.nodes.filter(({ labels }) => Object.keys(labels).length > 0)) {
    await follow(page, `node=${id}&draw=all`);
    const sentences = (await details(page)).filter((line) => /^Its? .*\.$/.test(line));
    expect(sentences, id).toHaveLength(Object.keys(labels).length);
  }

  const labels = { constructor: 'x', from: 'billing', kept: 'toString' };
  const snapshot = snapshotOf([], (builder) => builder.node('secret:KEY', labels));
  const own = await openReport(context, snapshot, { fragment: '#node=secret:KEY' });
  expect(await details(own)).toEqual(['constructor: x', 'from: billing', 'kept: toString']);
});

test('a filter keeps the opaque warning, says so, and counts what is still drawn', async (context) => {
  const page = await openReport(context, EXAMPLE, { fragment: '#node=secret:FEED_TOKEN' });
  expect(await textOf(page, '#panel')).not.toContain('filter');
  await page.getByLabel('possible').uncheck();
  expect(await textOf(page, '#panel')).toMatch(
    /hides 1 edge \(possible\) in the whole graph.*Might be reached by 4 more nodes.*opaque nodes stay listed/,
  );
  expect(await lit(page, 'node.maybe')).toHaveLength(4);
  expect(await textOf(page, '#status')).toBe(
    'Drawn: 19 nodes and 18 edges. Hidden: 1 edge. Lit: 10 nodes and 8 edges. Of these, 4 nodes only might reach it.',
  );
  await page.getByLabel('allowed').uncheck();
  expect(await textOf(page, '#panel')).toMatch(
    /Might be reached by 1 more node.*Hidden edges add 3 more nodes/,
  );
  expect(await lit(page, 'node.maybe')).toEqual(['opaque grant:pricing.audit']);
  expect(await textOf(page, '#status')).toMatch(/Of these, 1 node only might reach it\.$/);
});
