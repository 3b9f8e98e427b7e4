export function work(input: unknown): unknown {
  return input;
}
