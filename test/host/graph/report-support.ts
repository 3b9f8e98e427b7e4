import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { exportGraph } from 'peerward/graph';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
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

let launching;
afterAll(async () => (await launching)?.close());

/** Opens `url` in Chromium. The test fails if the page logs anything, throws, or asks for anything else. */
export async function visit(context, url: string, options = {}) {
  const executablePath = findProgram('chromium');
  needs(context, executablePath !== undefined, 'chromium');
  launching ??= chromium.launch({ executablePath, args: QUIET });
  const page = await (await launching).newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const events = [];
  page.on('request', (request) => events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(events).toEqual([url]);
  });
  await page.goto(url);
  return Object.assign(page, { events });
}

/** Opens a snapshot's report from a file, offline. */
export async function openReport(context, snapshot, { limits, policy, ...options } = {}) {
  const html = await exportGraph(snapshot, { format: 'html', limits, policy });
  const file = join(folderWith({ 'report.html': html }), 'report.html');
  return visit(context, pathToFileURL(file).href, { offline: true, ...options });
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
