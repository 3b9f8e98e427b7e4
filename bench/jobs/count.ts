/** Work for the processor alone. */
export function work(steps: number): number {
  let sum = 0;
  for (let step = 0; step < steps; step++) sum = (sum + step) % 1000;
  return steps + Math.min(sum, 0);
}
