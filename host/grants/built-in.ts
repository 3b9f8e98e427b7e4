import { COMMAND_GRANT } from './command/descriptor.js';
import type { GrantDescriptor } from './descriptor.js';
import { FETCH_GRANT } from './fetch/descriptor.js';
import { WORKSPACE_GRANT } from './workspace/descriptor.js';

/** In the order in which the config's schema and the command line's help list them. */
export const BUILT_IN_GRANTS: readonly GrantDescriptor[] = [FETCH_GRANT, WORKSPACE_GRANT, COMMAND_GRANT];
