/**
 * The peer that takes most calls of the mix. Whatever succeeds gives back its input.
 * @module
 */
interface Grants {
  answer(input: unknown): Promise<unknown>;
  charge(input: unknown): Promise<unknown>;
  silent(): Promise<never>;
}

export function echo(input: unknown): unknown {
  return input;
}

export function ask(input: unknown, host: Grants): Promise<unknown> {
  return host.answer(input);
}

export async function askThrice(input: { call: number; text: string }, host: Grants): Promise<unknown> {
  const asked = [input.call, input.text.slice(0, 5), input.text.slice(5)];
  const [call, head, tail] = await Promise.all(asked.map((piece) => host.answer(piece)));
  return { call, text: `${head}${tail}` };
}

export function pay(input: unknown, host: Grants): Promise<unknown> {
  return host.charge(input);
}

export function payLater(input: unknown, host: Grants): unknown {
  void host.answer(input).then((answer) => host.charge(answer));
  return input;
}

export function askInVain(_input: unknown, host: Grants): Promise<never> {
  return host.silent();
}

export function wait(input: { call: number }): Promise<unknown> {
  console.log('waiting in call', input.call);
  return new Promise((resolve) => setTimeout(resolve, input.call % 5, input));
}

export function fail(): never {
  throw new RangeError('as asked');
}

export function unsendable(): unknown {
  return new Map();
}

export function ok(): string {
  return 'ok';
}
