/**
 * Which runtime this is. Bun and Deno have most of Node's modules, but not its flags or its permission model.
 * @module
 */

function findRuntime(): 'Node' | 'Bun' | 'Deno' {
  if (process.versions.bun !== undefined) return 'Bun';
  return process.versions.deno === undefined ? 'Node' : 'Deno';
}

export const RUNTIME = findRuntime();
