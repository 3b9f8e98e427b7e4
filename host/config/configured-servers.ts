/**
 * Works out how to reach each of a config's MCP servers. Their variables and secrets are read here, and nothing
 * is started.
 * @module
 */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { looksSecret, showName } from '../support/documents/mask-secrets.js';
import { showFile } from '../support/documents/problems.js';
import { readText } from '../support/documents/read-text.js';
import { MAX_SECRET_BYTES } from '../support/files/key-file.js';
import { MIN_SUBSTRING_LENGTH } from '../support/redaction/call-secrets.js';
import { isSensitiveKey, isSetting } from '../support/redaction/keys.js';
import { atField, hiddenValueError } from './config-error.js';
import { isEnabled, URL_FIELDS } from './schema/mcp-servers.js';
import { readSecret } from './secrets.js';
import type { Config, FieldPath, McpServerConfig } from './types.js';

export interface LocalServer {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface RemoteServer {
  url: URL;
  headers: Record<string, string>;
}

export interface ConfiguredServer {
  name: string;
  written: McpServerConfig;
  target: LocalServer | RemoteServer;
  /** Values that the config calls secrets, or gives a secret's name. */
  secrets: string[];
  /** Values that may be secrets. They are kept out of logs and errors, but removing them from data could corrupt it. */
  possibleSecrets: string[];
}

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${/}`, or another of an editor's, such as `${input:name}`. */
const VARIABLE = /\$\{(?:([a-z]{1,16}):(?!-))?([A-Za-z_][\w.-]{0,127}|\/)(?::-([^{}]*))?\}/g;

/** A shorter value is more likely to be a word that an error needs than a secret. */
const MIN_POSSIBLE_SECRET_LENGTH = 8;

/** In a field's line, where all other values are masked. */
const LEADING_ZERO = /[\s[,]0[\dxo][\da-f]*(?![\w:-])/i;

const AUTHORIZATION_SCHEME = /^(?:Bearer|Basic|Token) +/i;

function editorVariables(folder: string): Map<string, string> {
  return new Map([
    ['workspaceFolder', folder],
    ['workspaceRoot', folder],
    ['CLAUDE_PROJECT_DIR', folder],
    ['workspaceFolderBasename', basename(folder)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
}

function isHeader(name: string, value: string): boolean {
  try {
    return new Headers([[name, value]]).has(name);
  } catch {
    return false;
  }
}

class ServerReader {
  readonly #secrets = new Set<string>();
  readonly #possibleSecrets = new Set<string>();
  readonly #written: McpServerConfig;
  readonly #folder: string;
  /** The server's own variables, which its other fields may refer to. */
  #env: Record<string, string> = {};

  constructor(
    readonly config: Config,
    readonly name: string,
  ) {
    this.#written = config.mcpServers![name]!;
    this.#folder = dirname(config.file);
  }

  async read(): Promise<ConfiguredServer> {
    this.#env = { ...(await this.#readEnvFile()), ...(await this.#readValues('env')) };
    const { command } = this.#written;
    const target = command === undefined ? await this.#readRemote() : this.#readLocal(command);
    return {
      name: this.name,
      written: this.#written,
      target,
      secrets: [...this.#secrets],
      possibleSecrets: [...this.#possibleSecrets],
    };
  }

  #readLocal(line: string): LocalServer {
    const cwd = resolve(this.#folder, this.#expand(['cwd'], this.#written.cwd ?? '.'));
    if (!existsSync(cwd)) throw this.#refuse(['cwd'], `the folder ${showFile(cwd)} does not exist`);
    const args = (this.#written.args ?? []).map((arg, index) => this.#expand(['args', index], arg));
    // Some clients take a whole command line here.
    const isOneWord = existsSync(resolve(cwd, this.#expand(['command'], line))) || /["']/.test(line);
    const words = isOneWord ? [line] : line.trim().split(/\s+/);
    const [command, ...firstArgs] = words.map((word) => this.#expand(['command'], word));
    return { command: command!, args: [...firstArgs, ...args], env: this.#env, cwd };
  }

  async #readRemote(): Promise<RemoteServer> {
    const field = URL_FIELDS.find((each) => each in this.#written)!;
    const text = this.#expand([field], this.#written[field]!);
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (!url || !/^https?:$/.test(url.protocol)) throw this.#refuse([field], 'must be an http or https URL');
    if (url.username || url.password)
      throw this.#refuse([field], 'cannot have a user or password; use an Authorization header');
    for (const [name, value] of url.searchParams) this.#noteValue(name, value, false);

    const headers = await this.#readValues('headers');
    for (const [name, value] of Object.entries(headers)) {
      if (!isHeader(name, value))
        throw this.#refuse(
          ['headers', name],
          'has a character that a header cannot have, such as a line break',
        );
    }
    return { url, headers };
  }

  async #readEnvFile(): Promise<Record<string, string>> {
    if (this.#written.envFile === undefined) return {};
    const file = resolve(this.#folder, this.#expand(['envFile'], this.#written.envFile));
    const text = await atField(this.config, this.#pathTo(['envFile']), () =>
      readText(file, MAX_SECRET_BYTES, `the file ${showFile(file)}`),
    );
    const variables = parseEnv(text) as Record<string, string>;
    for (const [name, value] of Object.entries(variables)) this.#noteValue(name, value, false);
    return variables;
  }

  async #readValues(field: 'env' | 'headers'): Promise<Record<string, string>> {
    const values: Record<string, string> = {};
    for (const [name, written] of Object.entries(this.#written[field] ?? {})) {
      if (typeof written === 'string') {
        values[name] = this.#expand([field, name], written);
        this.#noteValue(name, values[name], false);
      } else {
        values[name] = await readSecret(this.config, this.#pathTo([field, name]), written);
        this.#secrets.add(values[name].replace(AUTHORIZATION_SCHEME, ''));
      }
    }
    return values;
  }

  #expand(field: FieldPath, text: string): string {
    if (/^\d+$/.test(text) && LEADING_ZERO.test(this.config.locate(this.#pathTo(field), true).text ?? ''))
      throw this.#refuse(
        field,
        'YAML reads this as a number, which loses its leading zero; put it in quotes',
      );
    return text.replace(VARIABLE, (_found, kind: string | undefined, name: string, fallback?: string) => {
      if (kind !== undefined && kind !== 'env') {
        const advice = 'name an environment variable, as ${NAME}';
        throw this.#refuse(field, `only an editor can fill in \${${kind}:…}; ${advice}`);
      }
      const ofEditor = kind === undefined ? editorVariables(this.#folder).get(name) : undefined;
      if (ofEditor !== undefined) return ofEditor;

      const value = [process.env[name], this.#env[name]].find((each) => typeof each === 'string');
      if (!value && fallback !== undefined) return fallback;
      if (value === undefined) {
        const advice = "set it in the env of peerward's entry in your MCP client's config";
        throw this.#refuse(field, `the environment variable ${showName(name)} is not set; ${advice}`);
      }
      this.#noteValue(name, value, true);
      return value;
    });
  }

  /** Remembers a value if it may be a secret. One that was kept out of the file more likely is. */
  #noteValue(name: string, written: string, isFromVariable: boolean): void {
    const value = written.trim().replace(AUTHORIZATION_SCHEME, '');
    if (value.length < MIN_SUBSTRING_LENGTH || isSetting(value)) return;
    if (isSensitiveKey(name)) {
      // Such names also hold paths and short words, as in GOOGLE_CREDENTIALS=/etc/key.json and AUTH=oauth.
      const isSure = value.length >= MIN_POSSIBLE_SECRET_LENGTH && !(isAbsolute(value) && existsSync(value));
      (isSure ? this.#secrets : this.#possibleSecrets).add(value);
    } else if (!isAbsolute(value) && value.length >= MIN_POSSIBLE_SECRET_LENGTH) {
      if (isFromVariable || looksSecret(value)) this.#possibleSecrets.add(value);
    }
  }

  #pathTo(field: FieldPath): FieldPath {
    return ['mcpServers', this.name, ...field];
  }

  #refuse(field: FieldPath, problem: string): Error {
    return hiddenValueError(this.config, this.#pathTo(field), problem);
  }
}

/** Those that are not disabled. */
export async function serversOf(config: Config): Promise<ConfiguredServer[]> {
  const servers: ConfiguredServer[] = [];
  for (const [name, written] of Object.entries(config.mcpServers ?? {})) {
    if (isEnabled(written)) servers.push(await new ServerReader(config, name).read());
  }
  return servers;
}
