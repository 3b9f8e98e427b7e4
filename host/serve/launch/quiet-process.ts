/**
 * Keeps a launched process quiet. A launcher treats any stray output as a failure, and may log what it reads.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';

const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

/**
 * Drops all output from now on: warnings, workers' messages, and whatever a grants module writes, even at exit. Returns
 * a function that runs `print` with output allowed.
 */
export function silenceOutput(): (print: () => void) => void {
  let isAllowed = false;
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (...parts: unknown[]) => boolean;
    // An empty write still calls its callback.
    stream.write = (chunk: unknown, ...rest: unknown[]) => write(isAllowed ? chunk : '', ...rest);
  }
  return (print) => {
    isAllowed = true;
    print();
    isAllowed = false;
  };
}

/** Rejects on a signal or an uncaught error, which would otherwise print a stack or leave the socket file behind. */
export function interruption(): Promise<never> {
  return new Promise((_resolve, reject) => {
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => reject(new PeerwardError('ERR_ABORTED', `stopped by ${signal}`)));
    }
    process.on('uncaughtException', () => {
      reject(new PeerwardError('ERR_CRASHED', 'code outside the sandbox threw; check the grants module'));
    });
  });
}

/** The same failure to load, without the files and source that it may quote. */
export function withoutDetail(error: unknown): PeerwardError {
  const code = error instanceof PeerwardError ? error.code : 'ERR_LOAD';
  return new PeerwardError(
    code,
    'the peer could not be loaded, or its config is wrong; to see why, use --describe --verbose',
  );
}
