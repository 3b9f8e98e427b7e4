import { work as validate } from '../../jobs/validate.js';

/** Validates an order with zod, and holds `bytes` of memory while it waits for a grant. */
export async function hold(
  { order, bytes, mark }: { order: unknown; bytes: number; mark: number },
  host: { answer(order: unknown): Promise<unknown> },
): Promise<unknown> {
  const held = new Uint32Array(bytes / Uint32Array.BYTES_PER_ELEMENT).fill(mark);
  return { order: await host.answer(validate(order)), marks: [held[0], held.at(-1)] };
}
