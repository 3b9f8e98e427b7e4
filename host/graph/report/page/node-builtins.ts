/**
 * The two functions of Node that selectors use, for the browser. `tsconfig.json` maps their modules to this file.
 * @module
 */

function normalize(path: string): string {
  const isAbsolute = path.startsWith('/');
  const steps: string[] = [];
  for (const step of path.split('/')) {
    if (step === '' || step === '.') continue;
    if (step !== '..') steps.push(step);
    else if (steps.length > 0 && steps.at(-1) !== '..') steps.pop();
    else if (!isAbsolute) steps.push(step);
  }
  if (isAbsolute && steps.length === 0) return '/';
  return (isAbsolute ? '/' : '') + (steps.join('/') || '.') + (path.endsWith('/') ? '/' : '');
}

export const posix = { normalize };

export function domainToASCII(domain: string): string {
  const url = `http://${domain}`;
  // Chromium percent-encodes a star in a host, and Node does not.
  return URL.canParse(url) ? new URL(url).hostname.replaceAll('%2A', '*') : '';
}
