/**
 * The environment of a child process that must inherit nothing from the application.
 * @module
 */

/**
 * Node writes into the `env` object that `spawn` is given: `NODE_V8_COVERAGE` if the application has it and,
 * from Node 22 on, the application's permission flags as `NODE_OPTIONS`.
 */
const WRITTEN_BY_NODE = ['NODE_OPTIONS', 'NODE_V8_COVERAGE'];

/** An `env` for `spawn` that gives the child exactly these variables. */
export function exactEnvironment(variables: Readonly<Record<string, string>>): NodeJS.ProcessEnv {
  const environment = { ...variables };
  for (const name of WRITTEN_BY_NODE) {
    const value = variables[name];
    // A setter that does nothing, because Node would throw on writing to a frozen object.
    Object.defineProperty(environment, name, { enumerable: true, get: () => value, set: () => undefined });
  }
  return environment;
}
