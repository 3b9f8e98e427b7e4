import { parse } from 'acorn';

const PROGRAM = `
export class Cart extends Base {
  static #count = 0;
  async *lines({ from = 0, ...rest } = {}) {
    for await (const größe of this.source?.(from) ?? []) yield \`\${größe}\\u{1F600}\`.split(/[a-z]+/u);
  }
}`;
const OPTIONS = { ecmaVersion: 'latest', sourceType: 'module', locations: true };

export function answer() {
  try {
    parse('let a; let a;', OPTIONS);
  } catch (error) {
    return [JSON.stringify(parse(PROGRAM, OPTIONS)), error.message];
  }
}

const early = answer();

export const atTopLevel = () => early;
