type Group = Record<string, unknown>;

/** Names that the language itself looks for on any object. */
const PROBED_NAMES = ['then', 'toJSON', 'constructor'];

/** The second parameter of an operation: the peer's grants, and nothing else. */
export class HostObject {
  readonly root: Group;
  /** The last name that the peer read and did not find. An engine's own "not a function" does not say it. */
  lastMissing: string | undefined;

  constructor(grantNames: readonly string[], use: (name: string, inputs: unknown[]) => Promise<unknown>) {
    this.root = this.#newGroup('');
    for (const name of grantNames) {
      const path = name.split('.');
      const member = path.pop() as string;
      let group = this.root;
      let prefix = '';
      for (const step of path) {
        prefix += `${step}.`;
        if (!Object.hasOwn(group, step)) group[step] = this.#newGroup(prefix);
        group = group[step] as Group;
      }
      group[member] = (...inputs: unknown[]) => use(name, inputs);
    }
  }

  /** A group inherits nothing, so a name that was not granted is always `undefined`. */
  #newGroup(prefix: string): Group {
    const noteMissing = (_: object, name: string | symbol): undefined => {
      if (typeof name === 'string' && !PROBED_NAMES.includes(name)) this.lastMissing = prefix + name;
    };
    return Object.create(new Proxy(Object.create(null) as object, { get: noteMissing })) as Group;
  }
}
