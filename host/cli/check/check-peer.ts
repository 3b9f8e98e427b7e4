/**
 * Finds the problems in one peer's source: its type errors, and what its build would refuse.
 * @module
 */
import { existsSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join, resolve } from 'node:path';
import type ts from 'typescript';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { boundReason } from '../../../shared/reason.js';
import { buildPeer } from '../../index.js';
import { isInside } from '../../support/paths.js';
import { createProgram, DECLARATION_FILE, PEER_GLOBALS, type CheckedPeer } from './project.js';
import { loadTypeScript, type TypeScript } from './typescript.js';

export interface Problem {
  /** An absolute path. */
  file: string;
  line: number;
  column: number;
  /** TypeScript's, such as `TS2304`, or `ERR_LOAD` from the build. */
  code: string;
  message: string;
}

/** A message can quote a type of any size. */
const MAX_MESSAGE_BYTES = 4096;

/** For these, TypeScript's advice is to add the types of Node or of the DOM, which would not help. */
const WRONG_ADVICE =
  /^Cannot find name '([^']+)'\. Do you need to (?:install type definitions for node|.*'dom').*/s;

const PLACED_MESSAGE = /^(.+?):(\d+):(\d+): (.*)$/;

/** A name with a scheme, such as `acme:sdk`. */
const PLATFORM_NAME = /^(?!(?:node|peerward|file|data|https?):)[a-z][\w.-]+:/i;
const PACKAGE_NAME = /^(?:@[\w.-]+\/)?\w[\w.-]*/;

/** Any name can be imported from a CommonJS module, so the build goes on to the rest of the peer. */
const PROVIDED_STAND_IN = 'module.exports = {};';

function toProblem(typescript: TypeScript, diagnostic: ts.Diagnostic, entry: string): Problem {
  const { file, start = 0, code, messageText } = diagnostic;
  const { line, character } = file?.getLineAndCharacterOfPosition(start) ?? { line: 0, character: 0 };
  const message = typescript
    .flattenDiagnosticMessageText(messageText, '\n')
    .replace(WRONG_ADVICE, "'$1' does not exist in a peer.");
  return {
    file: resolve(file?.fileName ?? entry),
    line: line + 1,
    column: character + 1,
    code: `TS${code}`,
    message: boundReason(message, MAX_MESSAGE_BYTES),
  };
}

/** The project's other declarations may be written for Node, so only the ambient ones under `root` are checked. */
function ownFiles(typescript: TypeScript, program: ts.Program, root: string): ts.SourceFile[] {
  return program.getSourceFiles().filter((file) => {
    const path = resolve(file.fileName);
    if (program.isSourceFileFromExternalLibrary(file) || program.isSourceFileDefaultLibrary(file))
      return false;
    if (!DECLARATION_FILE.test(path)) return true;
    return path !== PEER_GLOBALS && isInside(root, path) && !typescript.isExternalModule(file);
  });
}

function isInstalled(specifier: string, entry: string): boolean {
  const [name = ''] = PACKAGE_NAME.exec(specifier) ?? [];
  const folders = createRequire(entry).resolve.paths(name) ?? [];
  return folders.some((folder) => existsSync(join(folder, name)));
}

function matches(specifier: string, pattern: string): boolean {
  const [start = '', end] = pattern.split('*');
  // A pattern such as `*.svg` describes files, and no module that a platform could provide.
  return end === undefined
    ? specifier === start
    : start !== '' && specifier.startsWith(start) && specifier.endsWith(end);
}

/** The imports that the platform must supply: those with a scheme, and those that are declared but not installed. */
function providedNames(
  typescript: TypeScript,
  program: ts.Program,
  files: ts.SourceFile[],
  entry: string,
): string[] {
  const declared = program
    .getTypeChecker()
    .getAmbientModules()
    .map(({ name }) => name.slice(1, -1));
  const imported = files.flatMap(({ text }) => typescript.preProcessFile(text, true, true).importedFiles);
  return [...new Set(imported.map(({ fileName }) => fileName))].filter((name) => {
    if (name.includes(':')) return PLATFORM_NAME.test(name);
    if (!PACKAGE_NAME.test(name) || isBuiltin(name) || /^peerward(\/|$)/.test(name)) return false;
    return declared.some((pattern) => matches(name, pattern)) && !isInstalled(name, entry);
  });
}

/** A failed build lists its faults in its cause, one on each line, with paths that start at `root`. */
function buildProblems(error: unknown, { entry, root }: CheckedPeer): Problem[] {
  if (!(error instanceof PeerwardError) || error.code !== 'ERR_LOAD') throw error;
  const listed = messageOf(error.cause ?? error);
  return (listed.startsWith(error.message) ? listed : error.message).split('\n').map((text) => {
    const [, name = entry, line = 1, column = 1, message = text] = PLACED_MESSAGE.exec(text) ?? [];
    return {
      file: resolve(root, name),
      line: Number(line),
      column: Number(column),
      code: error.code,
      message,
    };
  });
}

export async function checkPeer(
  peer: CheckedPeer,
  modules: string[] | undefined,
): Promise<{ problems: Problem[]; warnings: string[] }> {
  const { entry, root } = peer;
  const typescript = loadTypeScript();
  const program = createProgram(typescript, peer);
  if (program.getSourceFile(entry) === undefined) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `TypeScript cannot read ${entry}; give it a name that ends in .ts or .js`,
    );
  }
  const files = ownFiles(typescript, program, root);
  const problems = [
    ...program.getConfigFileParsingDiagnostics(),
    ...files.flatMap((file) => {
      const syntactic = program.getSyntacticDiagnostics(file);
      return syntactic.length > 0 ? syntactic : program.getSemanticDiagnostics(file);
    }),
  ].map((diagnostic) => toProblem(typescript, diagnostic, entry));

  const names = providedNames(typescript, program, files, entry);
  const provide = Object.fromEntries(names.map((name) => [name, PROVIDED_STAND_IN]));
  try {
    const { warnings } = await buildPeer(entry, { root, modules, provide });
    return { problems, warnings };
  } catch (error) {
    return { problems: [...problems, ...buildProblems(error, peer)], warnings: [] };
  }
}
