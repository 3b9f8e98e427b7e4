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

export interface CommandResult {
  /** Null if `signal` is not. */
  exit_code: number | null;
  signal: string | null;
  timed_out: boolean;
  stdout: string;
  stderr: string;
  /** Whether either stream was cut. */
  truncated: boolean;
}

export type ProcessGrant = {
  run: (request: CommandRequest, context?: Partial<GrantContext>) => Promise<CommandResult>;
};

/** Lets a peer run the listed programs in `root`, with no shell, confined by bubblewrap. */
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
