// A peer that lists what it has, for the generator of the peers' type declarations.

function isStandIn(member) {
  if (typeof member !== 'function') return false;
  try {
    Promise.resolve(member()).catch(() => undefined);
    return false;
  } catch (error) {
    return error?.code === 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM';
  }
}

function namesOf(object) {
  if (object === null || object === undefined) return [];
  return [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
}

/** Some classes put members on each instance. Those that need arguments do not. */
function instanceOf(Class) {
  try {
    return new Class();
  } catch {
    return Class.prototype;
  }
}

function membersOf(module) {
  return Object.getOwnPropertyNames(module).filter((name) => !isStandIn(module[name]));
}

export function list(moduleNames) {
  const globals = Object.getOwnPropertyNames(globalThis);
  const classes = globals.filter((name) => globalThis[name]?.prototype);
  const byName = (names, read) => Object.fromEntries(names.map((name) => [name, read(name)]));
  return {
    globals,
    statics: byName(classes, (name) => namesOf(globalThis[name])),
    instances: {
      ...byName(classes, (name) => namesOf(instanceOf(globalThis[name]))),
      Console: namesOf(console),
    },
    modules: byName(moduleNames, (name) => membersOf(process.getBuiltinModule(name))),
    cryptoConstants: Object.keys(process.getBuiltinModule('crypto').constants),
  };
}
