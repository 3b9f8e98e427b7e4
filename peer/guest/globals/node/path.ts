/**
 * `node:path`, with its `posix` and `win32` forms. The worker's own Node gives the answers.
 * @module
 */
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { checkObject, checkType, unavailable } from './errors.js';

function createPath({ callWorker }: ModuleScope, style: 'posix' | 'win32'): Record<string, unknown> {
  const call = (name: string, parts: unknown[]): unknown =>
    callWorker('path.call', style, name, JSON.stringify(parts));

  /** A function of strings, which are known by these names in its errors. */
  function taking(name: string, ...inputNames: string[]): (...inputs: unknown[]) => unknown {
    return (...inputs) => {
      inputNames.forEach((inputName, index) => checkType(inputs[index], inputName, 'string'));
      return call(name, inputs.slice(0, inputNames.length));
    };
  }

  const toNamespacedPath = (path: unknown): unknown =>
    style === 'win32' && typeof path === 'string' && path !== '' ? call('toNamespacedPath', [path]) : path;

  return {
    resolve(...paths: unknown[]) {
      paths.forEach((path, index) => checkType(path, `paths[${index}]`, 'string'));
      return call('resolve', paths);
    },
    normalize: taking('normalize', 'path'),
    isAbsolute: taking('isAbsolute', 'path'),
    join(...paths: unknown[]) {
      for (const path of paths) checkType(path, 'path', 'string');
      return call('join', paths);
    },
    relative: taking('relative', 'from', 'to'),
    toNamespacedPath,
    _makeLong: toNamespacedPath,
    dirname: taking('dirname', 'path'),
    basename: (path: unknown, suffix: unknown = '') => taking('basename', 'path', 'suffix')(path, suffix),
    extname: taking('extname', 'path'),
    format(parts: unknown) {
      checkObject(parts, 'pathObject');
      const { root, dir, base, name, ext } = parts as Partial<Record<string, string>>;
      return call(
        'format',
        [root, dir, base, name, ext].map((part) => String(part || '')),
      );
    },
    parse: taking('parse', 'path'),
    ...unavailable('path', ['matchesGlob']),
    sep: style === 'posix' ? '/' : '\\',
    delimiter: style === 'posix' ? ':' : ';',
  };
}

export const install: Install = (scope) => {
  const posix = createPath(scope, 'posix');
  const win32 = createPath(scope, 'win32');
  for (const path of [posix, win32]) Object.assign(path, { win32, posix });
  return { 'node:path': posix, 'node:path/posix': posix, 'node:path/win32': win32 };
};
