/**
 * Joins the built page and a snapshot's data into one HTML file. The data is Base64, so no text of the
 * snapshot ever meets the HTML parser.
 * @module
 */
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Limits } from '../model/limits.js';
import type { Snapshot } from '../model/types.js';
import type { CheckResult, PolicyRule } from '../policy/types.js';
import { payloadOf } from './payload.js';

/** Cytoscape adds a style element of its own, which the policy would refuse, unless it finds this id. */
const STYLE_ID = '__________cytoscape_stylesheet';

interface Page {
  html: string;
  /** Lets the page's own script and style apply, and nothing else load. */
  contentPolicy: string;
}

function builtFile(name: string): Promise<string> {
  return readFile(new URL(`./report/${name}`, import.meta.url), 'utf8');
}

function hashSource(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

export async function renderPage(
  snapshot: Snapshot,
  check: CheckResult,
  limits: Limits,
  rules: PolicyRule[],
): Promise<Page> {
  const [template, script, style] = await Promise.all([
    builtFile('page.html'),
    builtFile('main.js'),
    builtFile('style.css'),
  ]);
  const contentPolicy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
  const parts: Record<string, string> = {
    policy: `<meta http-equiv="Content-Security-Policy" content="${contentPolicy}" />`,
    style: `<style id="${STYLE_ID}">${style}</style>`,
    data: `<script id="data" type="text/plain">${payloadOf(snapshot, check, limits, rules)}</script>`,
    script: `<script>${script}</script>`,
  };
  return { html: template.replace(/<!-- (\w+) -->/g, (_, name: string) => parts[name]!), contentPolicy };
}
