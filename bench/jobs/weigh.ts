export function work(text: string): { length: number; end: string } {
  return { length: text.length, end: text.slice(-8) };
}
