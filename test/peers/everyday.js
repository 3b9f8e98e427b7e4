export function echo(input) {
  return input;
}

export function describe(input) {
  return { type: Object.prototype.toString.call(input), keys: Object.keys(input ?? {}) };
}

export function repeat({ text, times }) {
  return text.repeat(times);
}

export function log(messages) {
  for (const message of messages) console.log(message);
}

export function fail(message) {
  console.warn('about to fail');
  throw new RangeError(message);
}

export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms, 'awake'));
}

export function ask(input, host) {
  return host.answer(input);
}

export function askAll(inputs, host) {
  return Promise.all(inputs.map((input) => host.answer(input)));
}

export function askFirst(inputs, host) {
  return Promise.race(inputs.map((input) => host.answer(input)));
}

export function askGroup(input, host) {
  return host.crm.find(input);
}

export function askWithTwo(input, host) {
  return host.answer(1, 2);
}

export function askAndLeave(input, host) {
  return Promise.race([host.answer(input), 'left']);
}

export async function askAndCatch(input, host) {
  try {
    return await host.answer(input);
  } catch (error) {
    return { ...error, message: error.message, isError: error instanceof Error, stack: error.stack };
  }
}

export function spin() {
  for (;;);
}
