import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

function problemsIn(name) {
  const program = ts.createProgram([fileURLToPath(new URL(name, import.meta.url))], {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2022,
    types: ['node'],
  });
  return ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const line = file ? file.getLineAndCharacterOfPosition(start).line + 1 : 0;
    return `${line}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
  });
}

test("call and grants are typed from the peer's own module", () => {
  expect(problemsIn('uses.ts')).toEqual([]);
});

test('a declaration that could never hold is refused with the reason', () => {
  const lines = readFileSync(new URL('mistakes.ts', import.meta.url), 'utf8').split('\n');
  const expected = lines.flatMap((line, at) =>
    at > 0 && line.startsWith('// ')
      ? [expect.stringMatching(new RegExp(`^${at + 2}: .*${line.slice(3)}`, 's'))]
      : [],
  );
  expect(problemsIn('mistakes.ts')).toEqual(expected);
});

test("a contract's clauses are typed from its schemas, or else from run", () => {
  expect(problemsIn('contracts.ts')).toEqual([]);
});

test('types follow the option values', () => {
  expect(problemsIn('structured.ts')).toEqual([]);
});

test('methods, callbacks and handles are typed', () => {
  expect(problemsIn('methods.ts')).toEqual([]);
});

test('a code tool takes the types of the AI and MCP SDKs, and is a tool of the AI SDK', () => {
  expect(problemsIn('agent.ts')).toEqual([]);
});
