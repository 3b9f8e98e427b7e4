import { resolve } from 'node:path';
import ts from 'typescript';
import { afterAll, describe, expect, test } from 'vitest';
import { createHost } from 'peerward';
import { NODE_MODULES } from '../../shared/node-modules.js';

const DECLARATIONS = resolve('dist/types/peer-globals.d.ts');
const USES = resolve('test/peers/typed/uses.ts');

const program = ts.createProgram([DECLARATIONS, USES], {
  strict: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Preserve,
  lib: ['lib.es2023.d.ts'],
  types: [],
});
const checker = program.getTypeChecker();
const file = program.getSourceFile(DECLARATIONS);

const globals = checker
  .getSymbolsInScope(file, ts.SymbolFlags.Value)
  .filter(({ name }) => !name.startsWith('"'));
const isOurs = (symbol) => symbol.valueDeclaration?.getSourceFile() === file;
const namesIn = (type) =>
  type
    .getProperties()
    .map(({ name }) => name)
    .filter((name) => !name.startsWith('__@'));
const without = (names, others) => names.filter((name) => !others.includes(name));

function exportsOf(name) {
  const module = checker.getAmbientModules().find((symbol) => symbol.name === `"${name}"`);
  const whole = module.exports.get(ts.InternalSymbolName.ExportEquals);
  return namesIn(checker.getTypeOfSymbol(whole ?? module));
}

function errorsIn(path) {
  const source = program.getSourceFile(path);
  return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
    ({ start, messageText }) =>
      `${source.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
  );
}

const host = createHost({ limits: { timeoutMs: 60_000 } });
afterAll(() => host.close());

test('the declarations need no other library than the language', () => {
  expect(errorsIn(DECLARATIONS)).toEqual([]);
  const others = program.getSourceFiles().filter(({ fileName }) => !/\/lib\.(es|decorators)/.test(fileName));
  expect(others.map(({ fileName }) => resolve(fileName))).toEqual([DECLARATIONS, USES]);
});

test('what a peer has is typed, and what it lacks is an error', async () => {
  expect(errorsIn(USES)).toEqual([]);
  const peer = await host.load(USES);
  expect((await peer.call('works')).value).toEqual(['6869', 'b.txt', 32, 'hi', '1,000', 'hi', 'a.test']);
});

test('the modules are those that a bundle may import', () => {
  const declared = checker.getAmbientModules().map(({ name }) => JSON.parse(name));
  const expected = ['*.txt', ...NODE_MODULES.flatMap((name) => [name, `node:${name}`])];
  expect(declared.sort()).toEqual(expected.sort());
});

/** Lists a peer's names in another way than the generator does. */
const LISTING = `
  const throwsUnavailable = (member) => {
    try { Promise.resolve(member()).catch(() => {}); } catch (error) { return error.code === 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM'; }
  };
  const inherited = (object) => object ? [...Object.getOwnPropertyNames(object), ...inherited(Object.getPrototypeOf(object))] : [];
  const sample = (Class) => { try { return new Class(); } catch { return Class.prototype; } };
  const describe = (object) => {
    const lacking = Object.keys(object).filter((name) => throwsUnavailable(object[name]));
    const usable = (names) => names.filter((name) => !lacking.includes(name));
    return { own: usable(Object.keys(object)), all: usable(inherited(object)) };
  };
  return {
    globals: Object.getOwnPropertyNames(globalThis),
    modules: input.modules.map((name) => describe(process.getBuiltinModule(name))),
    classes: input.classes.map((name) => [inherited(globalThis[name]), inherited(sample(globalThis[name]))]),
  };
`;

/** Newer than ES2023, or the engine's own. Not every peer has them. */
const NEWER_LANGUAGE =
  /^(InternalError|SuppressedError|Iterator|(Async)?DisposableStack|Float16Array|Temporal)$/;

/** Kept for old packages, and not in Node's documentation. */
const UNDOCUMENTED =
  /^(_|Z_|ZLIB_VERNUM$|(DE|IN)FLATE(RAW)?$|G?UNZIP$|GZIP$|(init|usingDomains|resolveObject|unescapeBuffer|codes)$)/;

describe.each(['thread', 'process'])('beside a peer in a %s', (isolation) => {
  const classes = globals.filter(
    (symbol) => isOurs(symbol) && /^[A-Z]/.test(symbol.name) && symbol.flags & ts.SymbolFlags.Interface,
  );
  let listing;
  const list = () =>
    (listing ??= host
      .run(LISTING, { isolation, input: { modules: NODE_MODULES, classes: classes.map(({ name }) => name) } })
      .then(({ value }) => value));

  test('the globals are the same', async () => {
    const real = (await list()).globals;
    const declared = globals.map(({ name }) => name);
    expect(without(real, declared).filter((name) => !NEWER_LANGUAGE.test(name))).toEqual([]);
    // A grant gives fetch, and TypeScript's library for the language has Atomics.
    expect(without(declared, real).sort()).toEqual(['Atomics', 'fetch']);
  });

  test("each module's exports are the same", async () => {
    const { modules } = await list();
    const differences = NODE_MODULES.flatMap((name, index) => {
      const declared = exportsOf(`node:${name}`);
      const undeclared = without(modules[index].own, declared).filter((member) => !UNDOCUMENTED.test(member));
      return [
        ...undeclared.map((member) => `${name}.${member} is not declared`),
        ...without(declared, modules[index].all).map((member) => `${name}.${member} does not exist`),
      ];
    });
    expect(differences).toEqual([]);
  });

  test('each declared member of a global class exists', async () => {
    const real = (await list()).classes;
    expect(classes.length).toBeGreaterThan(35);
    const missing = classes.flatMap((symbol, index) =>
      [
        ...without(namesIn(checker.getTypeOfSymbol(symbol)), real[index][0]),
        ...without(namesIn(checker.getDeclaredTypeOfSymbol(symbol)), real[index][1]),
      ].map((member) => `${symbol.name}.${member}`),
    );
    // Every error may have these.
    expect(without(missing, ['DOMException.cause', 'DOMException.stack'])).toEqual([]);
  });
});
