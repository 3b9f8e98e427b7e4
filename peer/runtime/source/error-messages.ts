/**
 * Words the errors of QuickJS as V8 does, or failing that says which line they are about.
 * @module
 */
import { HELPERS } from '../../../shared/script-helpers.js';
import type { FailedExpression } from './failed-expression.js';

const FIXED = new Map([
  ['invalid array length', 'Invalid array length'],
  ['Date value is NaN', 'Invalid time value'],
  ['empty array', 'Reduce of empty array with no initial value'],
  ['toPrimitive', 'Cannot convert object to primitive value'],
  ['circular reference', 'Converting circular structure to JSON'],
  ['BigInt are forbidden in JSON.stringify', 'Do not know how to serialize a BigInt'],
  ['BigInt division by zero', 'Division by zero'],
  ['BigInt is too large', 'Maximum BigInt size exceeded'],
  ['cannot convert symbol to string', 'Cannot convert a Symbol value to a string'],
  ['cannot convert symbol to number', 'Cannot convert a Symbol value to a number'],
  ['invalid value used as WeakMap key', 'Invalid value used as weak map key'],
  ['bad normalization form', 'The normalization form should be one of NFC, NFD, NFKC, NFKD.'],
  [
    'this is not initialized',
    "Must call super constructor in derived class before accessing 'this' or returning from derived constructor",
  ],
]);

/** Each is tried on the name of the built-in that threw, if one did, then `: ` and the message. */
const PATTERNS: [RegExp, string][] = [
  [/^.*?: cannot read property '(.*)' of (null|undefined)$/, "Cannot read properties of $2 (reading '$1')"],
  [/^.*?: cannot set property '(.*)' of (null|undefined)$/, "Cannot set properties of $2 (setting '$1')"],
  [/^: (\S+) is not initialized$/, "Cannot access '$1' before initialization"],
  [/^: cannot convert BigInt to number$/, 'Cannot mix BigInt and other types, use explicit conversions'],
  [/^.+: cannot convert BigInt to number$/, 'Cannot convert a BigInt value to a number'],
  [/^(?:en|de)codeURI\w*: (?!cannot convert).*$/, 'URI malformed'],
  [/^toFixed: invalid number of digits$/, 'toFixed() digits argument must be between 0 and 100'],
  [/^toPrecision: invalid number of digits$/, 'toPrecision() argument must be between 1 and 100'],
  [/^[gs]et\w+: out of bound$/, 'Offset is outside the bounds of the DataView'],
  [/^(\w+): must be called with new$/, "Constructor $1 requires 'new'"],
  [/^(\w+): regexp must have the 'g' flag$/, 'String.prototype.$1 called with a non-global RegExp argument'],
];

/** V8's messages for these name a value or a property, which the engine does not tell. */
const NAMELESS = new Set([
  'not a function',
  'not a constructor',
  'not an object',
  'value is not iterable',
  'object is not extensible',
  'no setter for property',
  'could not delete property',
  'property is not configurable',
  "invalid 'in' operand",
  "invalid 'instanceof' right operand",
  "class constructors must be invoked with 'new'",
]);

const ITERATES = /\.\.\.|\bof\b|\byield\b/;
const FOR_AWAIT = /^\s*for await \([^()]{1,200} of ([\w$.]{1,200})\(/;
const NOTHING_TO_ITERATE = /^cannot read property 'Symbol.iterator' of (null|undefined)$/;

function withName(message: string, failed: FailedExpression): string | undefined {
  if (message === 'not a function' || message === 'not a constructor') {
    const callees = failed
      .callees()
      // The bundler adds calls of this function, which names the author's own.
      .filter(({ text }) => text !== '__name')
      .filter(({ isConstructed }) => isConstructed || message === 'not a function');
    if (callees.length === 0) return undefined;
    // The engine says the same of a promise that is iterated without `await`.
    const looped = callees.find(({ text }) => FOR_AWAIT.exec(failed.line())?.[1] === text);
    if (looped) return `${looped.text}(...) is not a function or its return value is not async iterable`;
    const kind = callees.every(({ isConstructed }) => isConstructed) ? 'constructor' : 'function';
    return `${[...new Set(callees.map(({ text }) => text))].join(' or ')} is not a ${kind}`;
  }
  const iterated = message === 'value is not iterable' ? failed.iterated() : undefined;
  return iterated && `${iterated} is not iterable`;
}

function lineFor(message: string, builtIn: string, failed: FailedExpression): string {
  const line = failed.line();
  const isPattern = builtIn === '' && message === 'value is not iterable' && !ITERATES.test(line);
  return (isPattern ? failed.patternLine('[') : undefined) ?? line;
}

/** A line of a model's script may have been rewritten, and would then only mislead. */
function near(line: string | undefined): string {
  return line && !line.includes(HELPERS) ? `, near: ${line}` : '';
}

/** `builtIn` is the name of the function that threw, or empty. `locate` gives nothing for code outside the bundle. */
export function rewordError(
  original: string,
  builtIn: string,
  locate: () => FailedExpression | undefined,
): string | undefined {
  if (builtIn === 'any' && original === '') return 'All promises were rejected';
  if (builtIn === '' && original === 'Cannot convert undefined or null to object') {
    return `Cannot destructure undefined or null${near(locate()?.patternLine('{'))}`;
  }
  const [, nothing] = NOTHING_TO_ITERATE.exec(original) ?? [];
  const message = nothing ? 'value is not iterable' : original;
  if (NAMELESS.has(message)) {
    const failed = locate();
    const named = failed && builtIn === '' ? withName(message, failed) : undefined;
    const plain = nothing ? `${nothing} is not iterable` : message;
    return named ?? plain + near(failed && lineFor(message, builtIn, failed));
  }
  const subject = `${builtIn}: ${message}`;
  const [pattern, wording = ''] = PATTERNS.find(([candidate]) => candidate.test(subject)) ?? [];
  return FIXED.get(message) ?? (pattern && subject.replace(pattern, wording));
}
