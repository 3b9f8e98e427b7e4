const STOP_SIGNALS = ['SIGTERM', 'SIGINT'] as const;

/** A second signal finds no listener, and ends the process at once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    function stop(): void {
      for (const signal of STOP_SIGNALS) process.off(signal, stop);
      resolve();
    }
    for (const signal of STOP_SIGNALS) process.on(signal, stop);
  });
}
