/**
 * Writes the list from which file tracers, such as that of Next.js, learn what peerward needs at run time. They
 * cannot follow a worker's start or a lazy load, but they do follow plain imports and URLs. The list is never run.
 * @module
 */
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';

/** `host/support/start-failure.ts` names this file, which leads a tracer to it. */
const LIST = 'traced-files.js';

/** A package may have other files for `require` than for `import`, and `loadPackage` may use either. */
const REQUIRED_LIST = 'traced-packages.cjs';

const NOTICE = '// Tells file tracers what peerward needs at run time. This file is never run.';

/**
 * A tracer passes over a file that does not exist. A bundler that follows the list, as Turbopack does when it inlines
 * peerward, fails the build and prints the file's name.
 */
const ADVICE_AS_FILE =
  'peerward cannot be bundled; mark it as external, in Next.js with serverExternalPackages';

const LAZY_PACKAGE = /\bloadPackage\(["']([^"']+)["']\)/g;

/** Its main file imports the linker, which a thread loads by path. */
const ENGINE_PACKAGE = 'quickjs-wasi';

export async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return files.map((file) => relative(folder, file).replaceAll(sep, '/')).sort();
}

async function lazyPackagesIn(folder: string, modules: string[]): Promise<string[]> {
  const texts = await Promise.all(modules.map((file) => readFile(join(folder, file), 'utf8')));
  const names = Array.from(texts.join('\n').matchAll(LAZY_PACKAGE), ([, name]) => name as string);
  return [...new Set(names)].sort();
}

/** `entries` are the modules that nothing imports. `assets` are the files, and the folders of files, that are read. */
export async function writeTracedFiles(folder: string, entries: string[], assets: string[]): Promise<void> {
  const files = await filesIn(folder);
  const modules = files.filter((file) => /^[^/]+\.js$/.test(file));
  const packages = await lazyPackagesIn(folder, modules);
  const imported = [...entries.map((entry) => `./${entry}.js`), `./${REQUIRED_LIST}`, ENGINE_PACKAGE];
  const read = files.filter((file) => assets.some((asset) => file === asset || file.startsWith(`${asset}/`)));
  const list = [
    ...imported.map((specifier) => `import "${specifier}";`),
    ...[ADVICE_AS_FILE, ...read].map((file) => `new URL("./${file}", import.meta.url);`),
  ];
  // A tracer takes a package in a `try` to be optional.
  const required = packages.map((name) => `try { require("${name}"); import("${name}"); } catch {}`);
  await writeFile(join(folder, LIST), [NOTICE, ...list, ''].join('\n'));
  await writeFile(join(folder, REQUIRED_LIST), [NOTICE, ...required, ''].join('\n'));
}
