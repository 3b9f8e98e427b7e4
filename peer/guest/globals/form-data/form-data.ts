/**
 * `FormData`.
 * @module
 */
import type { Blob, File } from '../blob/blob.js';
import { load } from '../web-idl/neighbours.js';
import {
  defineInterface,
  definePairIteration,
  isObject,
  requireArguments,
  showInLogs,
  tagOf,
  toWellFormed,
  withPairSet,
} from '../web-idl/web-idl.js';

export type FormEntry = [name: string, value: string | File];

let entriesOf: (form: FormData) => FormEntry[];

export function foreignBlob(): TypeError {
  return new TypeError("FormData takes the global Blob or File in a peer, and not a package's own");
}

function valueOf(value: unknown, fileName: unknown): string | File {
  if (!isObject(value) || !load('blob').bytesOfBlob(value)) {
    if (/^(Blob|File)$/.test(tagOf(value))) throw foreignBlob();
    if (fileName !== undefined) throw new TypeError('FormData takes a file name only with a Blob');
    return toWellFormed(value);
  }
  const { File } = load('blob');
  if (value instanceof File && fileName === undefined) return value;
  const { type, lastModified } = value as Blob & File;
  return new File([value], fileName === undefined ? 'blob' : toWellFormed(fileName), { type, lastModified });
}

export class FormData {
  #entries: FormEntry[] = [];

  constructor(form?: unknown) {
    if (form !== undefined) throw new TypeError('FormData takes no argument, since there are no HTML forms');
  }

  static {
    entriesOf = (form) => form.#entries;
  }

  append(name: unknown, value: unknown, fileName?: unknown): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#entries.push([toWellFormed(name), valueOf(value, fileName)]);
  }

  set(name: unknown, value: unknown, fileName?: unknown): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#entries = withPairSet<FormEntry>(this.#entries, [toWellFormed(name), valueOf(value, fileName)]);
  }

  delete(name: unknown): void {
    const wanted = toWellFormed(name);
    this.#entries = this.#entries.filter(([each]) => each !== wanted);
  }

  get(name: unknown): string | File | null {
    return this.#valuesOf(name)[0] ?? null;
  }

  getAll(name: unknown): (string | File)[] {
    return this.#valuesOf(name);
  }

  has(name: unknown): boolean {
    return this.#valuesOf(name).length > 0;
  }

  #valuesOf(name: unknown): (string | File)[] {
    const wanted = toWellFormed(name);
    return this.#entries.filter(([each]) => each === wanted).map(([, value]) => value);
  }
}

definePairIteration(FormData, (form) => entriesOf(form));
defineInterface(FormData);
showInLogs(FormData, (form) => {
  const fields = entriesOf(form).map(([name]): [string, unknown] => {
    const values = form.getAll(name);
    return [name, values.length === 1 ? values[0] : values];
  });
  return Object.fromEntries(fields);
});
