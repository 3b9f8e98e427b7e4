// Tests name lines of this file by the comment at their end.

class QuotaError extends Error {
  override name = 'QuotaError';
  readonly quota = { used: 11, bytes: new Uint8Array([1]) };
  readonly unsendable = new Map();
}

function parse(text: string): unknown {
  return JSON.parse(text); // inner
}

export function wrapped(): void {
  try {
    parse('{');
  } catch (cause) {
    throw new QuotaError('over quota', { cause }); // outer
  }
}

export async function unhandled(): Promise<string> {
  void Promise.reject(new TypeError('nobody caught me')); // unhandled
  await new Promise((resolve) => setTimeout(resolve, 20));
  return 'done';
}

export async function handledLater(): Promise<string> {
  const rejected = Promise.reject(new Error('caught soon'));
  await null;
  return rejected.catch(() => 'done');
}

export function inTimer(): Promise<void> {
  return new Promise(() =>
    setTimeout(() => {
      throw new Error('in a timer'); // timer
    }),
  );
}

export function inMicrotask(): Promise<void> {
  queueMicrotask(() => {
    throw new Error('in a microtask'); // microtask
  });
  return new Promise((resolve) => setTimeout(resolve, 20));
}

export function throwValue(value: unknown): void {
  throw value;
}

export function circularCause(): void {
  const error = new Error('round');
  error.cause = error;
  throw error;
}

export async function rethrowGrant(input: unknown, host: { fail(): Promise<void> }): Promise<void> {
  try {
    await host.fail();
  } catch (cause) {
    throw new Error('could not save', { cause });
  }
}

export async function passGrant(input: unknown, host: { fail(): Promise<void> }): Promise<void> {
  await host.fail(); // grant
}

function step(count: number): number {
  return count + 1;
}

export function logThenSpin(): void {
  console.error('last words');
  for (let count = 0; ;) count = step(count); // spin
}

export function logThenBuiltIn(): void {
  console.error('last words');
  for (;;) (7n ** 300_000n).toString();
}
