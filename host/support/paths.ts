/**
 * Path helpers that do not touch the file system.
 * @module
 */
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

export function toPath(place: string | URL): string {
  const isUrl = place instanceof URL || /^file:|^[a-z][a-z\d+.-]+:\/\//i.test(place);
  return isUrl ? fileURLToPath(place) : resolve(place);
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** The relative path from `folder`, with forward slashes on every system. */
export function routeFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, '/');
}
