/**
 * The `tools` of a model's script: its grants under the tools' own names, with help for a name that is wrong.
 * @module
 */
import type { Callback } from '../../../../shared/script-helpers.js';
import { unescapeToolKey } from '../../../../shared/tool-names.js';
import { ObjectTextWatch } from './object-text.js';
import { Guard } from './promises.js';

type Group = Record<string, unknown>;
type Path = readonly string[];

/** Gives the index of the name that is nearest to the first, or -1 if none is near. */
export type FindNearest = (name: string, known: string[]) => number;

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const SEPARATORS = /[^A-Za-z0-9$]+(.?)/g;

/** The language itself looks for these on any object. */
const PROBED_NAMES = ['then', 'toJSON'];

/** They are about the tools, so `Object.keys(tools)` and advice leave them out. */
const UNLISTED = ['$search', '$describe'];

const MAX_LISTED_TOOLS = 20;

function spell(path: Path): string {
  return `tools${path.map((key) => (IDENTIFIER.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`)).join('')}`;
}

/** How a name such as `get-weather` or `get_weather` may be written after a dot. */
function spellingsOf(key: string): string[] {
  return [key.replace(SEPARATORS, '_$1'), key.replace(SEPARATORS, (_, next: string) => next.toUpperCase())];
}

function define(owner: object, key: string, value: unknown, enumerable: boolean): void {
  Reflect.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

export class Tools {
  readonly root: Group;
  readonly objectText = new ObjectTextWatch();
  readonly #findNearest: FindNearest;
  readonly #paths = new Map<unknown, Path>();
  readonly #groups: Path[] = [];
  /** The last name that was read and is nowhere near a tool. */
  #lastMissing: Path | undefined;

  constructor(grants: Group, findNearest: FindNearest) {
    this.#findNearest = findNearest;
    this.root = this.#groupOf(grants, []);
  }

  has(value: unknown): boolean {
    return this.#paths.has(value);
  }

  /** What to add to the message of an error that ends the script, if a tool's name is the likely cause. */
  adviceFor(error: Error): string | undefined {
    const missing = this.#lastMissing;
    if (error instanceof TypeError && missing && /not a function|of undefined/.test(error.message))
      return `${spell(missing)} does not exist; ${this.#listing()}`;
    const name =
      error instanceof ReferenceError ? /^(\S+) is not defined$/.exec(error.message)?.[1] : undefined;
    if (name === undefined) return undefined;
    const isMeant = (path: Path): boolean => spellingsOf(path.at(-1) ?? '').includes(name);
    const meant = [...this.#groups, ...this.#paths.values()].find(isMeant);
    if (meant) return `write ${spell(meant)}`;
    return name === 'fetch'
      ? `a script reaches the outside only through its tools; ${this.#listing()}`
      : undefined;
  }

  #listing(): string {
    const names = [...this.#paths.values()].map(spell);
    if (names.length === 0) return 'there are no tools';
    if (names.length > MAX_LISTED_TOOLS) return 'find a tool with await tools.$search("words")';
    return `the tools are ${names.join(', ')}`;
  }

  #groupOf(grants: Group, path: Path): Group {
    const group = this.#newGroup(path);
    const dotted: [Path, unknown][] = [];
    for (const escaped of Object.keys(grants)) {
      const key = unescapeToolKey(escaped);
      const grant = grants[escaped];
      const inner = [...path, key];
      if (typeof grant !== 'function') this.#groups.push(inner);
      const member =
        typeof grant === 'function'
          ? this.#toolOf(grant as Callback, inner)
          : this.#groupOf(grant as Group, inner);
      const isListed = path.length > 0 || !UNLISTED.includes(key);
      if (!isListed) this.#paths.delete(member);
      define(group, key, member, isListed);
      if (key.includes('.')) dotted.push([key.split('.'), member]);
    }
    // Shorter names first, so that `a.b` is in place before `a.b.c` is added to it.
    dotted.sort(([a], [b]) => a.length - b.length);
    for (const [steps, member] of dotted) this.#addSteps(group, path, steps, member);
    return group;
  }

  #toolOf(grant: Callback, path: Path): Callback {
    let guard: Guard | undefined;
    const tool = (...inputs: unknown[]): unknown => {
      this.#lastMissing = undefined;
      this.objectText.check(inputs, () => spell(path));
      return new Proxy(grant(...inputs) as Promise<unknown>, (guard ??= new Guard(`${spell(path)}(…)`)));
    };
    this.#paths.set(tool, path);
    return tool;
  }

  /** Lets `tools.a.b` reach the tool `a.b`, unless that is another tool. */
  #addSteps(owner: object, path: Path, [step = '', ...rest]: Path, member: unknown): void {
    const inner = [...path, step];
    // A function's own `name` and `length` may give way.
    const existing: unknown = Object.getOwnPropertyDescriptor(owner, step)?.value;
    const isTaken = Object(existing) === existing;
    const next = isTaken ? existing : rest.length > 0 ? this.#newGroup(inner) : member;
    if (!isTaken) define(owner, step, next, false);
    if (rest.length > 0) this.#addSteps(next as object, inner, rest, member);
  }

  #newGroup(path: Path): Group {
    const get = (base: object, key: string | symbol): unknown => {
      if (typeof key === 'symbol' || key in base || PROBED_NAMES.includes(key)) return Reflect.get(base, key);
      const meant = Object.getOwnPropertyNames(group).filter((own) => spellingsOf(own).includes(key));
      return meant.length === 1 ? group[meant[0] as string] : this.#missing([...path, key]);
    };
    const group = Object.create(new Proxy({}, { get })) as Group;
    return group;
  }

  /** Compares whole paths first, and then the last names alone, which finds a tool in another group. */
  #nearest(path: Path, among: Path[]): Path | undefined {
    const find = (nameOf: (each: Path) => string): Path | undefined =>
      among[this.#findNearest(nameOf(path), among.map(nameOf))];
    const parent = path.slice(0, -1).join('.');
    const siblings = among.filter((each) => each.slice(0, -1).join('.') === parent);
    const lastOf = (each: Path): string => each.at(-1) ?? '';
    return (
      siblings[this.#findNearest(lastOf(path), siblings.map(lastOf))] ??
      find((each) => each.join('.')) ??
      find(lastOf)
    );
  }

  #missing(path: Path): unknown {
    const nearest = this.#nearest(path, [...this.#paths.values(), ...this.#groups]);
    if (nearest) return this.#standIn(path, nearest);
    this.#lastMissing = path;
    return undefined;
  }

  /** Stands for a misspelt tool or group, and throws when it or one of its members is called. */
  #standIn(path: Path, fallback: Path): unknown {
    const refuse = (): never => {
      const nearest = this.#nearest(path, [...this.#paths.values()]) ?? fallback;
      throw new TypeError(`${spell(path)} is not a tool; did you mean ${spell(nearest)}?`);
    };
    const get = (base: object, key: string | symbol): unknown =>
      typeof key === 'symbol' || key in base || PROBED_NAMES.includes(key)
        ? Reflect.get(base, key)
        : this.#standIn([...path, key], fallback);
    return new Proxy(refuse, { get });
  }
}
