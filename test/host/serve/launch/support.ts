import { spawn } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeResponse, encodeRequest, openFrame, profiles, sealFrame } from 'peerward/wire';
import { onTestFinished } from 'vitest';
import { CLI, folderWith } from '../../cli/support.js';

export const READY = '{"schema_version":1,"status":"ready"}\n';
export const SECRET = 'swordfish';

/** A request with its bootstrap. */
export function aCall(
  operation: string,
  input = `"${SECRET}"`,
  { ms = 30_000, version = '1.0.0', ...more } = {},
) {
  const key = randomBytes(32);
  const { profile = profiles.ordinary, ...lease } = more as { profile?: typeof profiles.ordinary };
  const repeated = {
    session_id: `session-${SECRET}`,
    deadline_unix_ms: Date.now() + ms,
    invocation: {
      schema_version: 1,
      invocation_id: 'first',
      engine: { engine_id: 'leanctx-intelligence', engine_version: '1.0.0' },
      operation: { capability_id: operation, capability_version: version },
      input_ref: 'input',
      input_digest: `sha256:${hash('sha256', input)}`,
      source_refs: ['input'],
      policy_admission: { policy_ref: 'policy', decision: 'admitted' as const },
    },
    ...lease,
  };
  const request = {
    protocol_version: 'leanctx.runtime-exchange/v1',
    request_id: 'first',
    sequence: 1,
    input,
    ...repeated,
  };
  const fields = { schema_version: 1, key: [...key], ...repeated };
  return {
    fields,
    bootstrap: JSON.stringify(fields),
    frame: (changes = {}) =>
      sealFrame(encodeRequest({ ...request, ...changes }, { profile }), {
        key,
        direction: 'request',
        profile,
      }),
    read: (reply: Uint8Array) =>
      decodeResponse(openFrame(reply, { key, direction: 'response', profile }), request, { profile }),
  };
}

export function prefixed(bootstrap: string) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(bootstrap));
  return Buffer.concat([length, Buffer.from(bootstrap)]);
}

/** Starts the command as a launcher does. Its standard input is one end of a socket pair. */
export function launch(args: string[], folder = folderWith()) {
  const env = { HOME: folder, TMPDIR: folder, XDG_RUNTIME_DIR: folder };
  const child = spawn(process.execPath, [CLI, 'launch', ...args], { cwd: folder, env });
  onTestFinished(() => void child.kill());
  child.stdin.on('error', () => undefined);
  const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({ code, stdout, stderr }),
  );
  return { child, ended };
}

/** Starts `--serve-once`, and gives it the bootstrap. */
export function launchOnce(args: string[], bootstrap: string, folder = folderWith()) {
  const path = join(folder, 'peer.sock');
  const { child, ended } = launch([...args, '--serve-once', path], folder);
  child.stdin.end(bootstrap);

  async function listening() {
    while (((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o777) !== 0o600) {
      if (child.exitCode !== null) throw new Error((await ended).stderr);
      await sleep(1);
    }
  }

  async function exchange(bytes: Uint8Array, { thenEnd = false } = {}) {
    await listening();
    const socket = connect({ path, allowHalfOpen: true });
    socket[thenEnd ? 'end' : 'write'](bytes);
    return { reply: await buffer(socket), ...(await ended) };
  }

  return { child, ended, path, listening, exchange };
}
