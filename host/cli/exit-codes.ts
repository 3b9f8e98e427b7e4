import type { PeerwardError } from '../../shared/errors.js';

export const EXIT = { done: 0, failed: 1, badUsage: 2 } as const;

export function exitCodeFor({ code, receipt }: PeerwardError): number {
  if (code === 'ERR_OPTIONS' || code === 'ERR_NO_OPERATION') return EXIT.badUsage;
  // Before a worker has the request, only the input can be too large or not a value.
  const wasRefusedBeforeSending = receipt !== undefined && receipt.requestDigest === undefined;
  return wasRefusedBeforeSending && (code === 'ERR_VALUE' || code === 'ERR_LIMIT')
    ? EXIT.badUsage
    : EXIT.failed;
}
