/**
 * Says why a job cannot be resumed here. These messages hold no argument, since the command line and logs show them.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isSlowTask } from '../../../shared/slow-tasks.js';
import { isId } from '../../../shared/wire/fields.js';
import type { GrantRequest } from '../../../shared/worker-messages.js';
import { JSON_CODEC } from '../../core/call/codecs.js';
import type { Progress } from '../../core/call/machine/progress.js';
import type { GrantFunction, GrantTable } from '../../core/loading/grant-table.js';
import type { JobHeader } from '../log/entries.js';
import { codecOfGrant, isMethod } from '../log/stored-values.js';

/** Stands in for a grant that the job was started with, and that this process lacks. It is never run. */
export const GONE_GRANT: GrantFunction = () => {
  throw new PeerwardError('ERR_LOAD', 'the grant is gone');
};

/** A grant counts as gone, too, if its argument would now have another form. */
function isGone(header: JobHeader, name: string, grant: GrantFunction | undefined): boolean {
  if (!grant || grant === GONE_GRANT || isMethod(header, name) !== (grant.method !== undefined)) return true;
  const tookJson = codecOfGrant(header, name) === JSON_CODEC;
  return header.peer.spec.structured !== undefined && tookJson !== (grant.traits !== undefined);
}

export function findGoneGrant(
  header: JobHeader,
  names: Iterable<string>,
  grants: GrantTable,
): PeerwardError | undefined {
  for (const name of names) {
    if (isSlowTask(name) || !isGone(header, name, grants.get(name))) continue;
    const problem = `the job uses host.${name}, which has been removed or is now another kind of grant`;
    return new PeerwardError('ERR_LOAD', `${problem}; restore the grant, and resume the job`, {
      fault: 'caller',
    });
  }
  return undefined;
}

function describe({ name }: GrantRequest): string {
  if (isSlowTask(name)) return 'a slow operation';
  return isId(name) ? `host.${name}` : 'a grant';
}

export function divergedError({ logged, made }: NonNullable<Progress['divergence']>): PeerwardError {
  let deed = 'it ended early';
  if (logged && made?.name === logged.name) deed = `it called ${describe(logged)} with another argument`;
  else if (logged) deed = `it did not use ${describe(logged)} again`;
  else if (made) deed = `it used ${describe(made)} too early`;
  const advice = 'resume it with the versions of peerward and Node that started it, or cancel it';
  return new PeerwardError(
    'ERR_CRASHED',
    `the job diverged from its log: ${deed}; no grant was run; ${advice}`,
  );
}
