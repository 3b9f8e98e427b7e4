import type { Install } from '../../../lazy-modules/scope.js';

function nextTick(callback: (...inputs: unknown[]) => void, ...inputs: unknown[]): void {
  queueMicrotask(() => callback(...inputs));
}

export const install: Install = () => {
  const process = { env: {}, versions: {}, nextTick };
  return { process, 'node:process': process };
};
