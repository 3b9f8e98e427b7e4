/**
 * What a gateway and its client agree on, so that no request is on its way when the gateway ends a connection.
 * The client could not tell such a request from one that ran in a gateway that then crashed.
 * @module
 */

/** A gateway that is draining a connection ends it only after this long with no request and no reply. */
export const QUIET_MS = 1000;

/** A client uses an idle connection only this soon after its last request. The rest is time to travel. */
export const REUSE_MS = QUIET_MS / 2;

/** The `recovery_ref` of a request that did not run. Either one tells the client to open a new connection. */
export const RECOVERY_REFS = {
  draining: 'gateway:draining',
  deadline: 'gateway:deadline',
} as const;
