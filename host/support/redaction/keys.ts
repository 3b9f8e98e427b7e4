/**
 * Tells from a field's name whether its value is a secret. Names are compared by whole words.
 * @module
 */

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(' '));

const SENSITIVE = wordSet(
  'apikey apitoken accesstoken authtoken auth authorization bearer clientsecret cookie credential credentials ' +
    'jwt passphrase passwd password passwords pgpassword privatekey secret secretkey secrets sig signature token',
);

/** Sensitive only as the last of several words. Alone, they mean a test's result and the working directory. */
const SENSITIVE_AT_END = wordSet('pass pwd');

const KINDS_OF_KEY = wordSet(
  'access account api app client encryption hmac license master private session signing ssh',
);

/** A name with one of these endings describes a secret without holding it, or names a file or an error. */
const NOT_SECRET_AT_END = wordSet(
  'at count enabled endpoint env error exception expires expiry file id in length limit method mode name parser path ' +
    'required size ttl type uri url usage cjs go java js json jsx md mjs mts py rb rs ts tsx txt yaml yml',
);

/** Any other variable named `…_KEY` is taken for a secret. */
const NOT_SECRET_KEYS = wordSet('cache foreign group object partition primary public publishable sort');
const KEY_VARIABLE = /^-?[A-Z][A-Z\d_]*_KEY$/;

const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;

/** Every sensitive name has one of these in it. Most names have none, and need not be split into words. */
const HINT = /auth|bearer|cookie|credential|jwt|key|pass|pwd|secret|sig|token/i;

export function isSensitiveKey(key: string): boolean {
  if (!HINT.test(key)) return false;
  if (SENSITIVE.has(key)) return true;
  const words = key.match(WORD)?.map((word) => word.toLowerCase()) ?? [];
  const last = words.at(-1) ?? '';
  if (NOT_SECRET_AT_END.has(last)) return false;
  if (words.length > 1 && SENSITIVE_AT_END.has(last)) return true;
  if (key === 'Pwd' || (KEY_VARIABLE.test(key) && !NOT_SECRET_KEYS.has(words.at(-2) ?? ''))) return true;
  return words.some(
    (word, at) => SENSITIVE.has(word) || (/^keys?$/.test(word) && KINDS_OF_KEY.has(words[at - 1] ?? '')),
  );
}

const SETTING = /^(?:\d{1,5}|true|false|trace|debug|info|warn(?:ing)?|error|development|production|test)$/i;

/** Whether a variable's value is such as a port or a log level. */
export function isSetting(value: string): boolean {
  return SETTING.test(value);
}
