/**
 * Hides a message's payloads when it is logged. It stays a plain object that can be spread, compared and changed.
 * @module
 */
import { Buffer } from 'node:buffer';
import { inspect } from 'node:util';

const PAYLOAD_KEYS = ['input', 'output', 'lease_b64'];

function withPayloadSizes(this: Record<string, unknown>): Record<string, unknown> {
  const shown = { ...this };
  for (const key of PAYLOAD_KEYS) {
    const value = shown[key];
    if (typeof value === 'string') shown[key] = `<${Buffer.byteLength(value)} bytes>`;
  }
  return shown;
}

/** `console.dir` and the report of an uncaught error ignore `inspect.custom`, but call no getter. */
function behindAccessor(value: unknown): PropertyDescriptor {
  return { enumerable: true, configurable: true, get: () => value, set: (next: unknown) => (value = next) };
}

/** A shallow copy of `message` that shows the size of its payload and lease when it is inspected. */
export function hidePayloads<Message extends object>(message: Message): Message {
  const copy: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(message)) {
    if (PAYLOAD_KEYS.includes(key)) Object.defineProperty(copy, key, behindAccessor(value));
    else copy[key] = value;
  }
  return Object.defineProperty(copy, inspect.custom, { value: withPayloadSizes }) as Message;
}
