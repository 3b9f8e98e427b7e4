import { hash } from 'node:crypto';

export const DIGEST_LENGTH = 'sha256:'.length + 64;

const DIGEST_SHAPE = /^sha256:[0-9a-f]+$/;

/** `sha256:` and the hex SHA-256 of bytes, or of a text's UTF-8 bytes. */
export function digestOf(content: string | Uint8Array): string {
  return `sha256:${hash('sha256', content)}`;
}

export function isDigest(value: unknown): value is string {
  return typeof value === 'string' && value.length === DIGEST_LENGTH && DIGEST_SHAPE.test(value);
}
