/**
 * Reads one frame of a stack, as QuickJS gives it to `prepareStackTrace`.
 * @module
 */

export interface EngineSite {
  isNative(): boolean;
  isConstructor(): boolean;
  getFunction(): unknown;
  getFunctionName(): string | null;
  getFileName(): string | null;
  getLineNumber(): number | null;
  getColumnNumber(): number | null;
}

export function functionNameOf(site: EngineSite): string | null {
  const name = site.getFunctionName();
  return name === '<eval>' ? 'eval' : name || null;
}

/** In V8's layout. A function that was stopped before it had called anything has no position. */
export function describeSite(site: EngineSite): string {
  const name = functionNameOf(site);
  const line = site.getLineNumber() ?? 0;
  let place = site.isNative() ? 'native' : 'missing';
  if (line > 0) place = `${site.getFileName()}:${line}:${site.getColumnNumber()}`;
  if (line > 0 && name === null) return place;
  return `${site.isConstructor() ? 'new ' : ''}${name ?? '<anonymous>'} (${place})`;
}
