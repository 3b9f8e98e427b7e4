/**
 * Follows a page of the manual as a reader would, in a project that has installed the packed package.
 * CONTRIBUTING.md says what each kind of code block means.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { buildPeer } from 'peerward';
import { expect, vi } from 'vitest';
import { parse } from 'yaml';
import { env } from '../package/support.js';

const FILE_NAME = /^(?:\/\/|#) ([\w./-]+\.\w+)\n/;
const INSTALL = /^npm install ([^#\n]*)/gm;
const PROGRAM_MS = 120_000;

const configSchema = JSON.parse(readFileSync('dist/config.schema.json', 'utf8'));
const isConfig = new Ajv2020({ strict: false, validateSchema: false }).compile({
  ...configSchema,
  $schema: undefined,
});

/** The packages that a page's `npm install` commands name, apart from peerward. */
export function packagesIn(blocks) {
  const commands = blocks.filter(({ language, note }) => language === 'sh' && !note);
  return commands
    .flatMap(({ code }) => [...code.matchAll(INSTALL)])
    .flatMap(([, names]) => names.trim().split(' '))
    .filter((name) => name !== 'peerward' && !name.startsWith('-'));
}

/** Each line must be a part of some line of the output. `…` stands for any text, and spaces for any spaces. */
function missingFrom(output: string, lines: string[]) {
  const patternOf = (line: string) =>
    new RegExp(
      line
        .trim()
        .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
        .replaceAll('…', '.*')
        .replace(/ +/g, '\\s+'),
    );
  return lines.filter((line) => !patternOf(line).test(output));
}

const promisedBy = (code: string) => [...code.matchAll(/\/\/ prints: (.*)$/gm)].map(([, text]) => text);

export class Reader {
  readonly #started = [];
  /** What each file's `// prints:` comments promise, until a command runs it. */
  readonly promises = new Map<string, string[]>();

  constructor(readonly folder: string) {}

  async follow({ language, code, note }) {
    const testFile = /^Tested in (\S+)\.$/.exec(note ?? '')?.[1];
    if (testFile) return expect(existsSync(testFile), testFile).toBe(true);
    if (note?.startsWith('Not run: ')) return;
    const name =
      /^File: (\S+)$/.exec(note ?? '')?.[1] ?? (language === 'sh' ? undefined : FILE_NAME.exec(code)?.[1]);
    if (language === 'json') JSON.parse(code);
    if (language === 'yaml' && (name ?? 'peerward.yaml').endsWith('peerward.yaml'))
      expect(isConfig(parse(code)), JSON.stringify(isConfig.errors)).toBe(true);

    if (name) return this.#write(name, code);
    if (language === 'js') return this.#runProgram(code);
    if (language === 'ts') return this.#build(code);
    if (language === 'sh') return this.#expectSuccess(code.replace(INSTALL, ''), []);
    if (language === 'console') return this.#runSession(code);
    expect(['text', 'json', 'yaml', 'vectors'], 'a block that nothing checks').toContain(language);
  }

  async stop() {
    const running = this.#started.filter(({ child }) => child.stdout.readable);
    for (const { child } of running) process.kill(-child.pid, 'SIGKILL');
    await Promise.all(running.map(({ closed }) => closed));
  }

  #write(name: string, code: string) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), code);
    if (promisedBy(code).length > 0) this.promises.set(name, promisedBy(code));
  }

  async #runProgram(code: string) {
    this.#write('example.mjs', code);
    await this.#expectSuccess('node example.mjs', []);
  }

  async #build(code: string) {
    this.#write('example.ts', code);
    await buildPeer(join(this.folder, 'example.ts'));
  }

  #start(command: string) {
    const options = {
      cwd: this.folder,
      env: { ...env, npm_config_offline: 'true', NO_COLOR: '1' },
      detached: true,
    };
    const child = spawn('bash', ['-e', '-o', 'pipefail', '-c', command], {
      ...options,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const program = { child, output: '', closed: once(child, 'close') };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (program.output += text));
    this.#started.push(program);
    return program;
  }

  async #run(command: string, shown: string[]) {
    const ran = [...this.promises].filter(([name]) => command.includes(`node ${name}`));
    for (const [name] of ran) this.promises.delete(name);
    const program = this.#start(command);
    const [exitCode] = await program.closed;
    const expected = [...shown, ...ran.flatMap(([, lines]) => lines)];
    expect(missingFrom(program.output, expected), `${command}\n${program.output}`).toEqual([]);
    return { exitCode, output: program.output };
  }

  async #expectSuccess(command: string, shown: string[]) {
    const { exitCode, output } = await this.#run(command, shown);
    expect(exitCode, `${command}\n${output}`).toBe(0);
  }

  async #runSession(session: string) {
    for (const step of session.replaceAll('\\\n', '').split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.trimEnd().split('\n');
      const failsWith = /# exits with (\d+)$/.exec(command)?.[1];
      if (command.endsWith('&')) {
        const program = this.#start(command.slice(0, -1));
        await vi.waitFor(
          () => expect(missingFrom(program.output, shown), program.output).toEqual([]),
          PROGRAM_MS,
        );
      } else if (failsWith) {
        expect((await this.#run(command, shown)).exitCode, command).toBe(Number(failsWith));
      } else {
        await this.#expectSuccess(command, shown);
      }
    }
  }
}
