/**
 * The workspace grant: one folder, to read, list and patch.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { aBoolean, type Rules } from '../../../shared/options.js';
import { withTraits } from '../../core/seams/grant-traits.js';
import type { GrantContext } from '../../core/api/types.js';
import { absoluteRoot, aPathInRoot, confine, realRoot } from '../confined-path.js';
import { readFields, readOptions } from '../options.js';
import { withFolderMutex } from '../folder-mutex.js';
import { patchRoot, readPatchRequest } from './apply-patch.js';
import { recover } from './commit.js';
import { listFolder } from './list.js';
import { readLimits, WORKSPACE_OPTIONS, type WorkspaceGrantOptions } from './options.js';
import { refuseUnfinishedPatch } from './read-only.js';
import { fileError, readTextFile } from './text-file.js';
import type { ListRequest, WorkspaceGrant } from './types.js';

const READ_RULES: Rules<{ path: string }> = { path: aPathInRoot };
const LIST_RULES: Rules<ListRequest> = { path: aPathInRoot, recursive: aBoolean };

function withPath(request: unknown): unknown {
  return typeof request === 'string' ? { path: request } : request;
}

/**
 * Lets a peer read, list and patch the text files in one folder.
 *
 * ```js
 * const workspace = workspaceGrant({ root: 'project', write: true });
 * await host.load('./agent.js', { grants: { workspace } });
 * ```
 */
export function workspaceGrant(options: WorkspaceGrantOptions): WorkspaceGrant {
  const { write, ...given } = readOptions(options, WORKSPACE_OPTIONS, 'workspaceGrant');
  const limits = readLimits(given.limits, 'workspaceGrant');
  const root = absoluteRoot(given.root);
  // The root is resolved once, so that a link made later cannot move it.
  let resolved: string | undefined;
  const resolveRoot = async (): Promise<string> => (resolved ??= await realRoot(root));

  async function reading<Result>(
    context: GrantContext | undefined,
    work: (real: string) => Promise<Result>,
  ): Promise<Result> {
    const real = await resolveRoot();
    const signal = context?.signal;
    return withFolderMutex(real, 'read', signal, async () => {
      await (write ? recover(real, 'own', signal) : refuseUnfinishedPatch(real, signal));
      return work(real);
    });
  }

  const grant: WorkspaceGrant = {
    async read(request, context) {
      const { path } = readFields(withPath(request), READ_RULES, ['path'], 'read');
      const file = await reading(context, async (real) =>
        readTextFile(await confine(real, path), path, limits.fileBytes),
      );
      if (!file) throw fileError(path, 'does not exist; check its path');
      return file.bytes.toString();
    },
    async list(request = {}, context) {
      const read = readFields(withPath(request), LIST_RULES, [], 'list');
      return reading(context, (real) => listFolder(real, read, limits.listEntries));
    },
    async patch(request, context) {
      const read = readPatchRequest(request, limits);
      if (!write && !read.dry_run) {
        throw new PeerwardError(
          'ERR_DENIED',
          'the workspace was not granted for writing; only dry_run is allowed',
        );
      }
      return patchRoot(await resolveRoot(), read, limits, context);
    },
  };
  return withTraits(grant, {
    reach: { hosts: [], folders: [{ path: root, write }], commands: [], secrets: [] },
    // eslint-disable-next-line @typescript-eslint/unbound-method -- They are compared, not called.
    readers: [grant.read, grant.list],
    prepare: async () => void (await realRoot(await resolveRoot())),
  });
}
