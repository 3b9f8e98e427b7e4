import { hash } from 'node:crypto';

const DIGEST_SHAPE = /^sha256:[0-9a-f]{64}$/;

/** `sha256:` and the hex SHA-256 of bytes, or of a text's UTF-8 bytes. */
export function digestOf(content: string | Uint8Array): string {
  return `sha256:${hash('sha256', content)}`;
}

export function isDigest(value: unknown): value is string {
  return typeof value === 'string' && DIGEST_SHAPE.test(value);
}
