import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { exportGraph } from 'peerward/graph';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, vi } from 'vitest';
import { findProgram } from '../../../host/support/files/find-program.js';
import { needs } from '../../support/requirements.js';
import { folderWith, start } from '../cli/support.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

// On a busy machine, a browser can take a minute to draw a large graph.
vi.setConfig({ testTimeout: 180_000 });

let launching;
afterAll(async () => (await launching)?.close());

/** Opens `url` in Chromium. The test fails if the page logs anything, throws, or asks for anything else. */
export async function visit(context, url: string, options = {}) {
  const executablePath = findProgram('chromium');
  needs(context, executablePath !== undefined, 'chromium');
  launching ??= chromium.launch({ executablePath, args: QUIET });
  const page = await (await launching).newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const events = [];
  const [own] = url.split('#');
  page.setDefaultTimeout(0);
  page.on('request', (request) => request.url().split('#')[0] === own || events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(events).toEqual([]);
  });
  await page.goto(url);
  return Object.assign(page, { events });
}

/** The `file:` URL of a snapshot's report. */
export async function reportUrl(snapshot, { limits, policy } = {}) {
  const html = await exportGraph(snapshot, { format: 'html', limits, policy });
  return pathToFileURL(join(folderWith({ 'report.html': html }), 'report.html')).href;
}

/** Opens a snapshot's report from a file, offline. */
export async function openReport(context, snapshot, { limits, policy, fragment = '', ...options } = {}) {
  const url = await reportUrl(snapshot, { limits, policy });
  return visit(context, url + fragment, { offline: true, ...options });
}

export const textOf = (page, selector) => page.locator(selector).textContent();

/** The ids in the side panel, or in its list whose title matches. */
export function listed(page, title?: RegExp) {
  const list = title ? page.getByRole('list', { name: title }) : page.locator('#panel > ul');
  return list.locator(':scope > li > button > :nth-child(2)').allTextContents();
}

/** Asks the drawing itself, which Cytoscape keeps on its container. */
export const drawn = (page, selector) =>
  page.locator('#canvas').evaluate(
    (canvas, selector) =>
      canvas._cyreg.cy.$(selector).map((each) => ({
        id: each.data('label')?.replace('\n', ':'),
        opacity: each.numericStyle('opacity'),
        fill: each.style('background-color'),
        line: each.style('line-color'),
        dashes: each.style('line-style') === 'solid' ? 'none' : each.style('line-dash-pattern'),
        fontSize: each.numericStyle('font-size') * each.cy().zoom(),
        position: each.renderedPosition(),
      })),
    selector,
  );

export const lit = async (page, selector = 'node') =>
  (await drawn(page, selector))
    .filter(({ opacity }) => opacity === 1)
    .map(({ id }) => id)
    .sort();

export async function choose(page, id) {
  await page.getByRole('searchbox').fill(id);
  await page.keyboard.press('Enter');
}

export function serveCommand(snapshot, flags: string[]) {
  const folder = folderWith({ 'graph.json': JSON.stringify(snapshot) });
  return ['graph', 'serve', join(folder, 'graph.json'), '--json', ...flags];
}

export async function serve(snapshot, flags: string[] = []) {
  const { child, exited } = start(serveCommand(snapshot, flags));
  const [line] = await once(createInterface(child.stdout), 'line');
  return { url: JSON.parse(line).url, child, exited };
}
