export const echo = (input) => input;
export const wait = (input, host) => host.wait(input);
export const fill = (length) => 'x'.repeat(length);

export function fail(message) {
  throw new Error(message);
}

export function leaveInterval() {
  setInterval(() => undefined, 60_000);
  return 'done';
}
