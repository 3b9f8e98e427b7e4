/**
 * Finds what `prepare.ts` built. Every Node entry lands directly in `bench/dist`.
 * @module
 */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A worker, a probe or the row process. */
export function entryPath(name: string): string {
  return fileURLToPath(new URL(`${name}.js`, import.meta.url));
}

/** A file of `jobs/` as one ES module. */
export function moduleUrl(job: string): URL {
  return new URL(`modules/${job}.js`, import.meta.url);
}

/** A file of `jobs/` or `guests/` as a script that defines `job` or `guest`. */
export function scriptText(name: string): string {
  return readFileSync(new URL(`scripts/${name}.js`, import.meta.url), 'utf8');
}
