/**
 * The grant that runs listed commands.
 * @module
 */
import { withTraits } from '../../core/seams/grant-traits.js';
import { redactorOf } from '../../core/loading/redactors.js';
import type { GrantContext } from '../../core/api/types.js';
import { readSettings, type ProcessGrantOptions } from './options.js';
import { limitOutput } from './output.js';
import type { CommandRequest } from './request.js';
import { CommandRunner } from './runner.js';

/** How a command ended, and what it printed. */
export interface CommandResult {
  /** The exit code, or `null` if a signal killed the command. */
  exit_code: number | null;
  /** The signal that killed the command, such as `SIGKILL`, or `null`. */
  signal: string | null;
  /** Whether the command was killed at its timeout. */
  timed_out: boolean;
  /** Standard output, with secrets redacted. It shares 64 KiB with `stderr`. */
  stdout: string;
  /** Standard error, with secrets redacted. */
  stderr: string;
  /** Whether either stream was cut. */
  truncated: boolean;
}

/** The grant that `processGrant` returns. */
export type ProcessGrant = {
  /** Runs a command and waits for it to end. A non-zero exit code is a result, not an error. */
  run: (request: CommandRequest, context?: Partial<GrantContext>) => Promise<CommandResult>;
};

/**
 * Lets a peer run the listed programs in `root`, without a shell, in a bubblewrap sandbox.
 *
 * ```js
 * const grant = processGrant({ allow: [{ command: 'npm', args: ['test'] }], root: 'project' });
 * await host.load('./agent.js', { grants: { process: grant } });
 * ```
 */
export function processGrant(options: ProcessGrantOptions): ProcessGrant {
  const settings = readSettings(options);
  const runner = new CommandRunner(settings);
  const secrets = Object.values(settings.secrets).filter((value) => value !== '');

  const run: ProcessGrant['run'] = async (request, context) => {
    const { code, signal, timedOut, stdout, stderr } = await runner.run(request, context?.signal);
    // The peer's redactor lacks these secrets if the application calls or wraps the grant.
    const redactor = redactorOf(context).with({ secrets });
    return { exit_code: code, signal, timed_out: timedOut, ...limitOutput(stdout, stderr, redactor) };
  };
  const prepare = async (): Promise<void> => void (await runner.prepare());
  return withTraits({ run }, { reach: runner.reach, secretValues: secrets, prepare });
}
