/**
 * The operations that a config's clients may call, each with its place in the file.
 * @module
 */
import type { FieldPath, GatewayConfig } from './types.js';

export const EVERY_OPERATION = '*';

interface ClientOperation {
  path: FieldPath;
  peer: string;
  operation: string;
}

export function clientOperationsOf(gateway: GatewayConfig | undefined): ClientOperation[] {
  return Object.entries(gateway?.clients ?? {}).flatMap(([client, { operations }]) =>
    operations.map((name, index) => {
      // An operation's own name may have a dot, and a peer's may not.
      const dot = name.indexOf('.');
      const path = ['gateway', 'clients', client, 'operations', index];
      return { path, peer: name.slice(0, dot), operation: name.slice(dot + 1) };
    }),
  );
}
