/**
 * Collects the licences of the packages that are copied into `dist/`, rather than installed beside it.
 * @module
 */
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

const PACKAGE_FOLDER = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/;

async function noticeOf(name: string, folder: string): Promise<string> {
  const licence = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
  if (licence === undefined) throw new Error(`${name} is bundled, but has no licence file`);
  return `${name}\n\n${(await readFile(join(folder, licence), 'utf8')).trim()}\n`;
}

export async function noticesFor(entryPoints: string[], external: string[]): Promise<string> {
  const { metafile } = await build({
    entryPoints,
    outdir: 'unused',
    bundle: true,
    format: 'esm',
    external: [...external, 'node:*'],
    write: false,
    metafile: true,
  });
  const folders = new Map<string, string>();
  for (const input of Object.keys(metafile.inputs).sort()) {
    const [folder, name] = PACKAGE_FOLDER.exec(input) ?? [];
    if (folder && name) folders.set(name, folder);
  }
  const notices = await Promise.all([...folders].map(([name, folder]) => noticeOf(name, folder)));
  return notices.join('\n---\n\n');
}
