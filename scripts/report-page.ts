/**
 * Builds the parts of the graph's HTML report, which run in a browser.
 * @module
 */
import { cp } from 'node:fs/promises';
import { build } from 'esbuild';
import { noticesFor, packagesIn } from './notices.js';

const SOURCE = 'host/graph/report/page';

/** Returns the folders of the packages that it built in. */
export async function buildReportPage(outdir: string): Promise<string[]> {
  const options = {
    entryPoints: [`${SOURCE}/main.ts`, `${SOURCE}/style.css`],
    outdir,
    bundle: true,
    minify: true,
    target: 'es2023',
  };
  const { metafile } = await build({ ...options, write: false, metafile: true });
  const packages = packagesIn(metafile);
  // A report travels without the package, so it carries the licences itself. HTML reads CRLF as LF, which
  // would change the script's hash.
  await build({ ...options, banner: { js: `/*\n${noticesFor(packages).replaceAll('\r', '')}*/` } });
  await cp(`${SOURCE}/page.html`, `${outdir}/page.html`);
  return packages;
}
