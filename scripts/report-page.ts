/**
 * Builds the parts of the graph's HTML report, which run in a browser.
 * @module
 */
import { cp } from 'node:fs/promises';
import { build } from 'esbuild';
import { noticesFor } from './notices.js';

const SOURCE = 'host/graph/report/page';

export const REPORT_ENTRY = `${SOURCE}/main.ts`;

export async function buildReportPage(outdir: string): Promise<void> {
  await build({
    entryPoints: [REPORT_ENTRY, `${SOURCE}/style.css`],
    outdir,
    bundle: true,
    minify: true,
    target: 'es2023',
    // A report travels without the package, so it carries the licences itself. HTML reads CRLF as LF, which
    // would change the script's hash.
    banner: { js: `/*\n${(await noticesFor([REPORT_ENTRY], [])).replaceAll('\r', '')}*/` },
  });
  await cp(`${SOURCE}/page.html`, `${outdir}/page.html`);
}
