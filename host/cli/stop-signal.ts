const STOP_SIGNALS = ['SIGTERM', 'SIGINT'] as const;

/** Resolves at the first SIGTERM or SIGINT. A second one finds no listener, and ends the process at once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    function stop(): void {
      for (const signal of STOP_SIGNALS) process.off(signal, stop);
      resolve();
    }
    for (const signal of STOP_SIGNALS) process.on(signal, stop);
  });
}
