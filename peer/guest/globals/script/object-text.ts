/**
 * Stops a script from giving a tool the text "[object Object]", as it does when it takes a result for a string. Writing
 * that to a file would destroy the file's content.
 * @module
 */
import { approximateValue } from '../../../../shared/values/approximate.js';

const OBJECT_AS_TEXT = '[object Object]';
const MAX_NAMED_FIELDS = 10;

export class ObjectTextWatch {
  /** The fields of the last object that became that text. Until there is one, the text can only be real data. */
  #fields: string[] | undefined;

  /** The language looks for this member whenever it converts an object. Finding none, it goes on as usual. */
  start(): void {
    const note = (converted: object): undefined => {
      if (converted.toString === Object.prototype.toString) this.#fields = Object.keys(converted);
    };
    Reflect.defineProperty(Object.prototype, Symbol.toPrimitive, {
      configurable: true,
      get(this: object) {
        return note(this);
      },
      set(this: object, value: unknown) {
        Reflect.defineProperty(this, Symbol.toPrimitive, { value, writable: true, configurable: true });
      },
    });
  }

  check(inputs: unknown[], spellTool: () => string): void {
    const fields = this.#fields;
    if (!fields || !JSON.stringify(approximateValue(inputs)).includes(OBJECT_AS_TEXT)) return;
    const named = fields.slice(0, MAX_NAMED_FIELDS).join(', ');
    throw new TypeError(
      `${spellTool()} did not run: its input has the text "${OBJECT_AS_TEXT}", because the script used the object { ${named} } as text; use one of its fields, or JSON.stringify it`,
    );
  }
}
