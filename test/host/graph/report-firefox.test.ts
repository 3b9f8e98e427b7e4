import { scanGraph } from 'peerward/graph';
import { launch } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../../host/support/files/find-program.js';
import { needs } from '../../support/requirements.js';
import { reportUrl } from './report-support.js';

/** Puppeteer makes a fresh profile, with updates and telemetry off. These turn off the rest of its networking. */
const QUIET = {
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'browser.region.network.url': '',
  'dom.push.connection.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'services.settings.server': 'data:,',
};

test('the report works in Firefox', async (context) => {
  const executablePath = findProgram('firefox-esr') ?? findProgram('firefox');
  needs(context, executablePath !== undefined, 'Firefox');
  const url = await reportUrl(await scanGraph('examples/graph'));
  const browser = await launch({ browser: 'firefox', executablePath, extraPrefsFirefox: QUIET, timeout: 0 });
  onTestFinished(() => browser.close());
  const [page] = await browser.pages();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.setDefaultTimeout(0);
  const panel = () => page.$eval('#panel', ({ textContent }) => textContent);
  const fontSize = () =>
    page.$eval('#canvas', ({ _cyreg: { cy } }) => cy.nodes()[0].numericStyle('font-size') * cy.zoom());

  await page.goto(`${url}#node=secret:FEED_TOKEN`);
  expect(await panel()).toMatch(/Reached by 5 nodes.*Might be reached by 4/);
  // The style sheet has passed the content security policy.
  expect(await page.$eval('.explorer', (each) => getComputedStyle(each).display)).toBe('grid');
  const fitted = await fontSize();
  expect(fitted).toBeGreaterThanOrEqual(11);
  const isPainted = (canvas) =>
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  await expect.poll(() => page.$eval('[data-id$=node]', isPainted), { timeout: 60_000 }).toBe(true);
  await page.click('#zoom-in');
  expect(await fontSize()).toBeGreaterThan(fitted);

  await page.click('#findings button');
  expect(await panel()).toContain('Why it is a problem');
  await page.type('#search', 'secret:*');
  expect(await panel()).toBe('2 nodes foundsecret:FEED_TOKENsecret:SHOP_KEY');
  await page.evaluate(() => history.back());
  await expect.poll(panel, { timeout: 60_000 }).toContain('Why it is a problem');
  expect(errors).toEqual([]);
});
