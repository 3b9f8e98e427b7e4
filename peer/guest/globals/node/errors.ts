/**
 * Errors with Node's codes and wording, and the checks of arguments that throw them.
 * @module
 */

export type AnyFunction = (this: unknown, ...inputs: unknown[]) => unknown;

export type CodedError = Error & { code: string };

const MAX_SHOWN_LENGTH = 28;

function toString(this: CodedError): string {
  return `${this.name} [${this.code}]: ${this.message}`;
}

export function coded(Kind: ErrorConstructor, code: string, message: string): CodedError {
  const error = Object.assign(new Kind(message), { code });
  return Object.defineProperty(error, 'toString', { value: toString, writable: true, configurable: true });
}

/** A short form of `util.inspect`, so that no error has to load the inspector. */
export function show(value: unknown): string {
  if (typeof value === 'string') {
    const quoted = JSON.stringify(value);
    return value.includes("'") ? quoted : `'${quoted.slice(1, -1).replaceAll('\\"', '"')}'`;
  }
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'object' && value !== null) return Object.prototype.toString.call(value);
  return Object.is(value, -0) ? '-0' : String(value);
}

export function describeType(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') {
    return value.constructor ? `an instance of ${value.constructor.name}` : '[Object: null prototype] {}';
  }
  if (typeof value !== 'string') return `type ${typeof value} (${show(value)})`;
  const start = value.length > MAX_SHOWN_LENGTH ? `${value.slice(0, MAX_SHOWN_LENGTH - 3)}...` : value;
  return `type string (${start.includes("'") ? JSON.stringify(start) : `'${start}'`})`;
}

function roleOf(name: string): string {
  return name.includes('.') ? 'property' : 'argument';
}

/** `expected` continues "must be", as in `of type string`. */
export function invalidType(name: string, expected: string, value: unknown): CodedError {
  const subject = name.endsWith(' argument') ? name : `"${name}" ${roleOf(name)}`;
  const message = `The ${subject} must be ${expected}. Received ${describeType(value)}`;
  return coded(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

export function invalidValue(name: string, value: unknown, reason = 'is invalid'): CodedError {
  const message = `The ${roleOf(name)} '${name}' ${reason}. Received ${show(value)}`;
  return coded(TypeError, 'ERR_INVALID_ARG_VALUE', message);
}

export function outOfRange(name: string, range: string, value: unknown): CodedError {
  const isWhole = typeof value === 'bigint' || Number.isInteger(value);
  const isLarge = isWhole && Math.abs(Number(value)) > 2 ** 32;
  const shown = isLarge ? show(value).replace(/\B(?=(\d{3})+n?$)/g, '_') : show(value);
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${shown}`;
  return coded(RangeError, 'ERR_OUT_OF_RANGE', message);
}

export function abortError(signal: AbortSignal): CodedError {
  const error = new Error('The operation was aborted', { cause: signal.reason });
  return Object.assign(error, { code: 'ABORT_ERR', name: 'AbortError' });
}

export function checkType(
  value: unknown,
  name: string,
  type: 'string' | 'number' | 'boolean' | 'function',
): void {
  if (typeof value !== type) throw invalidType(name, `of type ${type}`, value);
}

export function checkObject(value: unknown, name: string): asserts value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalidType(name, 'of type object', value);
  }
}

export function checkInteger(value: unknown, name: string, min: number, max: number): void {
  checkType(value, name, 'number');
  if (!Number.isInteger(value)) throw outOfRange(name, 'an integer', value);
  if ((value as number) < min || (value as number) > max) {
    throw outOfRange(name, `>= ${min} && <= ${max}`, value);
  }
}

export function checkSignal(signal: unknown, name: string): asserts signal is AbortSignal | undefined {
  if (signal !== undefined && (typeof signal !== 'object' || signal === null || !('aborted' in signal))) {
    throw invalidType(name, 'an instance of AbortSignal', signal);
  }
}

export function unavailableError(name: string): CodedError {
  return coded(Error, 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `${name} is not available in a peer`);
}

/** Stand-ins for the members of `owner` that a peer lacks. Calling or constructing one throws an error that names it. */
export function unavailable(owner: string, names: string[]): Record<string, AnyFunction> {
  const members: Record<string, AnyFunction> = {};
  for (const name of names) {
    members[name] = function () {
      throw unavailableError(`${owner}.${name}`);
    };
  }
  return members;
}
