/**
 * Builds the parts of the graph's HTML report, which run in a browser.
 * @module
 */
import { cp } from 'node:fs/promises';
import { build, type Plugin } from 'esbuild';
import { noticesFor, packagesIn } from './notices.js';

const SOURCE = 'host/graph/report/page';

/** Drops an import of `node:crypto` that the page does not use. */
const withoutCrypto: Plugin = {
  name: 'without-crypto',
  setup(builder) {
    builder.onResolve({ filter: /^node:crypto$/ }, () => ({ external: true, sideEffects: false }));
  },
};

/** Returns the folders of the packages that it built in. */
export async function buildReportPage(outdir: string): Promise<string[]> {
  const options = {
    entryPoints: [`${SOURCE}/main.ts`, `${SOURCE}/style.css`],
    outdir,
    bundle: true,
    minify: true,
    target: 'es2023',
    // Its paths replace the modules of Node that selectors import.
    tsconfig: `${SOURCE}/tsconfig.json`,
    plugins: [withoutCrypto],
  };
  const { metafile } = await build({ ...options, write: false, metafile: true });
  const packages = packagesIn(metafile);
  // A report travels without the package, so it carries the licences itself. HTML reads CRLF as LF, which
  // would change the script's hash.
  await build({ ...options, banner: { js: `/*\n${noticesFor(packages).replaceAll('\r', '')}*/` } });
  await cp(`${SOURCE}/page.html`, `${outdir}/page.html`);
  return packages;
}
