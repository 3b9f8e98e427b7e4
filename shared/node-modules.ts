/**
 * The modules of Node that a bundle may import, with or without `node:`. They need no authority. The worker
 * supplies them, so they are not part of any bundle or its digest.
 * @module
 */

export const NODE_MODULES = [
  'assert',
  'assert/strict',
  'buffer',
  'crypto',
  'events',
  'path',
  'path/posix',
  'path/win32',
  'process',
  'querystring',
  'stream',
  'stream/consumers',
  'stream/promises',
  'stream/web',
  'string_decoder',
  'timers',
  'timers/promises',
  'url',
  'util',
  'util/types',
  'zlib',
] as const;

export type NodeModuleName = (typeof NODE_MODULES)[number];

/** The name without `node:`, if it is one of these modules. */
export function nodeModuleNamed(specifier: string): NodeModuleName | undefined {
  const name = specifier.replace(/^node:/, '');
  return NODE_MODULES.find((each) => each === name);
}
