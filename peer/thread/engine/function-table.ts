/**
 * Puts the worker's functions into the table through which the engine calls its built-ins. The table is no part of
 * memory, so this adds nothing to a snapshot, and such a call costs next to nothing.
 * @module
 */

export const ValueType = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c } as const;

export interface Replacement {
  slot: number;
  inputs: number[];
  output?: number;
  compute: (...inputs: never[]) => unknown;
}

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const Section = { types: 1, imports: 2, exports: 7 } as const;
const FUNCTION_TYPE = 0x60;
const FUNCTION = 0;

/** For fewer than 128 entries, and less than 16 KiB. */
function section(id: number, entries: number[][]): number[] {
  const content = [entries.length, ...entries.flat()];
  return [id, 0x80 | (content.length & 0x7f), content.length >> 7, ...content];
}

/** A table holds only WebAssembly's functions, so these go through a module that exports what it imports. */
export function replaceFunctions(table: WebAssembly.Table, replacements: Replacement[]): void {
  // Each function's name is one character, which holds its index.
  const types = replacements.map(({ inputs, output }) => [
    FUNCTION_TYPE,
    inputs.length,
    ...inputs,
    ...(output === undefined ? [0] : [1, output]),
  ]);
  const exported = replacements.map((_, index) => [1, index, FUNCTION, index]);
  const imported = exported.map((entry) => [0, ...entry]);
  const binary = Uint8Array.from([
    ...HEADER,
    ...section(Section.types, types),
    ...section(Section.imports, imported),
    ...section(Section.exports, exported),
  ]);
  const functions = Object.fromEntries(
    replacements.map(({ compute }, index) => [String.fromCharCode(index), compute]),
  );
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary), { '': functions });
  replacements.forEach(({ slot }, index) => table.set(slot, exports[String.fromCharCode(index)]));
}
