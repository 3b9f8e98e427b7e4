/**
 * The command grant in a config, on the command line, over MCP and in the capability graph. Users know it as `process`.
 * @module
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SecretReference } from '../../config/types.js';
import { MAX_DURATION_MS } from '../../core/api/option-rules.js';
import type { Reach } from '../../core/seams/grant-traits.js';
import { ANY, commandId, EVERYTHING, hideText, HOST, hostId } from '../../graph/model/ids.js';
import { HIDDEN, MAX_TEXT_LENGTH } from '../../graph/model/types.js';
import { looksSecret } from '../../support/documents/mask-secrets.js';
import type { GrantDescriptor } from '../descriptor.js';
import { folderFromFlags } from '../workspace/descriptor.js';
import { COMMAND_OPTIONS, type ProcessGrantOptions } from './options.js';

interface CommandSection extends Omit<ProcessGrantOptions, 'secrets'> {
  root: string;
  secrets?: Record<string, SecretReference>;
}

function describeRun({ commands }: Reach): string {
  const result = 'gives { exit_code, signal, timed_out, stdout, stderr, truncated }';
  const allowed = `The commands are ${commands.join(', ')}`;
  return `takes { command, args, cwd, timeout_ms }, and ${result}. There is no shell. ${allowed}.`;
}

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'peerward-run-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function argumentPattern(written: string): string {
  const isShown = !looksSecret(written) && written.length <= MAX_TEXT_LENGTH && written.isWellFormed();
  return isShown && !written.startsWith(HIDDEN) ? written : hideText(written);
}

export const COMMAND_GRANT: GrantDescriptor<ProcessGrantOptions, CommandSection> = {
  name: 'process',
  description: 'Gives the code host.process.',
  options: COMMAND_OPTIONS,
  functions: { 'process.run': describeRun },
  flags: [
    {
      usage: '--allow-run <commands>',
      description: 'let host.process run these programs, in that folder',
      takesCommas: true,
    },
  ],
  create: async (options) => (await import('../index.js')).processGrant(options),

  async optionsFromConfig({ secrets = {}, ...options }, readSecret) {
    const values = Object.entries(secrets).map(async ([name, secret]) => {
      const { value } = await readSecret(secret, ['secrets', name]);
      return [name, value] as const;
    });
    return { ...options, secrets: Object.fromEntries(await Promise.all(values)) };
  },

  optionsFromFlags(flags) {
    if (!flags.allowRun) return undefined;
    const folder = folderFromFlags(flags) ?? { root: emptyFolder() };
    // The call's own timeout ends a command.
    return { allow: flags.allowRun, ...folder, timeoutMs: MAX_DURATION_MS };
  },

  addToGraph({ allow, root, write, egress, env, secrets, readOnly, confine }, facts) {
    facts.folderEdge(write ? 'writes' : 'reads', root, ['root']);
    for (const [index, path] of readOnly.entries()) facts.folderEdge('reads', path, ['readOnly', index]);
    for (const [index, entry] of allow.entries()) {
      const field = ['allow', index];
      const { command, args = [ANY] } = typeof entry === 'string' ? { command: entry } : entry;
      facts.edge('runs', commandId(command), field);
      facts.permit('command', facts.programName(command, field), args.map(argumentPattern), field);
    }
    for (const [index, host] of egress.entries()) {
      facts.edge('connects', hostId(host), ['egress', index]);
      facts.permit('egress', host.toLowerCase(), [], ['egress', index]);
    }
    // A command that may ask for one host gets the whole network.
    if (egress.length > 0) facts.edge('connects', HOST + ANY, ['egress']);
    for (const [name, value] of Object.entries(env)) {
      facts.permit('variable', name, [hideText(value)], ['env', name]);
    }
    for (const [name, secret] of Object.entries(secrets)) {
      const id = facts.secretEdge('reads', secret, ['secrets', name]);
      facts.permit('variable', name, [id], ['secrets', name]);
    }
    if (confine) facts.guardedBy('control:confine');
    else for (const id of EVERYTHING) facts.edge('reaches', id, ['confine']);
  },
};
