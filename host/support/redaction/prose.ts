/**
 * Tells a sentence, such as "Invalid signature: timestamp too old", from a field and its value.
 * @module
 */
import { wordSet } from './keys.js';
import { matchAt, type Field } from './values.js';

/** Words with which an explanation starts, and which nobody takes for a secret. */
const EXPLAINING_WORDS = wordSet(
  "absent accepted already are bad blank can can't cannot changed contains could couldn't denied did didn't " +
    "disabled does doesn't empty enabled error exceeds expected expired expires failed failure forbidden found " +
    "got has illegal incorrect insufficient invalid is isn't least malformed maximum may minimum mismatch " +
    'missing must needs no none not ok only optional please refused rejected required requires revoked rotated ' +
    'should success timed timeout too unable unauthorized unavailable undefined unexpected unknown unset ' +
    "unsupported updated valid verified was wasn't weak were will wrong",
);

/** These may start a passphrase too, so they start an explanation only if one of the words above follows. */
const SUBJECTS = wordSet(
  'a access account an argument at both connection field file input it length network permission request ' +
    'the this user value verification you your',
);

/** These go on with the sentence after a value, as in "Using token: abc for Ann". */
const LINKING_WORDS = wordSet('and as at by for from in of on to with');

/** These follow a flag's name in a sentence about the flag, as in "the --token option". */
const ABOUT_A_FLAG = wordSet('flag if instead option or parameter when');

/** After one of these in a header comes the credential. */
const SCHEMES = wordSet('apikey basic bearer bot digest key negotiate ntlm oauth token');

/** People choose these secrets themselves, so an ordinary word may be one. */
const CHOSEN_BY_PEOPLE = /pass|pwd|secret/i;

/** Up to six words of the line. */
const PHRASE = /[^\s"`\\]{1,40}(?![^\s"`\\])(?: [^\s"`\\]{1,40}){0,5}/y;
const CLOSING_MARKS = /(?<=.)[.,;:!?')\]}]{1,4}$/;

const PLAIN_WORD = /^(?:[A-Za-z\xc0-\xff][a-z\xdf-\xff]{0,13}(?:['-][a-z]{1,12})?|[A-Z]{2,5})$/;
const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{6}/;
const LETTERS_WITH_DIGITS = /[a-z]{2}\d|\d[a-z]{2}/i;
const ONE_SYMBOL = /^[^\w'[{]$/;

/** As in `401`, `ENOENT`, `ERR_EXPIRED`, `TypeError` and `invalid_grant`. */
const ERROR_CODE =
  /^(?:[45]\d\d|E[A-Z]{4,12}|ERR_[A-Z_]+|[A-Za-z]+(?:Error|Exception)|(?:invalid|unauthorized|unsupported|access)_[a-z]+)$/;
const VARIABLE_NAME = /^[A-Z]+(?:_[A-Z]+)+$/;

const AFTER_WORD = /(?<=[a-z:] )/iy;
const AFTER_COMPLAINT = /(?<=\b(?:bad|expired|invalid|malformed|missing|unknown|wrong) (?:[a-z]{1,12} )?)/iy;
const AFTER_MISSING = /(?<=\bmissing (?:[a-z]{1,12} )?)/iy;
const AFTER_FAILED_ACTION =
  /(?<=\b(?:(?:failed|unable) to|cannot|can't|could not|couldn't|error(?: while)?) [a-z]{2,14} (?:(?:the|a|your|user|client) )?)/iy;

function bare(word = ''): string {
  return word.replace(CLOSING_MARKS, '');
}

function isPlain(word: string): boolean {
  return PLAIN_WORD.test(word) && !UNPRONOUNCEABLE.test(word);
}

/** Whether the word after a flag goes on with a sentence, as in "--token is required", and so is not its value. */
export function continuesSentence(word: string): boolean {
  return [EXPLAINING_WORDS, SUBJECTS, LINKING_WORDS, ABOUT_A_FLAG].some((words) => words.has(bare(word)));
}

/** For a sensitive name that has no quotes around it, and is followed by a colon. */
export function isProse(text: string, { at, key, start }: Field): boolean {
  const phrase = text[start - 1] === ' ' ? matchAt(PHRASE, text, start)?.[0] : undefined;
  if (phrase === undefined) return false;
  const words = phrase.split(' ');
  const first = bare(words[0]);
  const second = bare(words[1]);
  const isInSentence = matchAt(AFTER_WORD, text, at) !== null;

  if (SCHEMES.has(first.toLowerCase())) return EXPLAINING_WORDS.has(second);
  if (!isInSentence && LETTERS_WITH_DIGITS.test(second)) return false;
  if (EXPLAINING_WORDS.has(first.toLowerCase())) return true;
  if (SUBJECTS.has(first.toLowerCase()) && words.some((word) => EXPLAINING_WORDS.has(bare(word))))
    return true;
  if (!isInSentence) return !CHOSEN_BY_PEOPLE.test(key) && isPlain(first) && EXPLAINING_WORDS.has(second);

  if (ONE_SYMBOL.test(first)) return true;
  if (VARIABLE_NAME.test(first) && matchAt(AFTER_MISSING, text, at)) return true;
  const isErrorCode = ERROR_CODE.test(first);
  if (!isErrorCode && !isPlain(first)) return false;
  // In "Failed to read secret: disk full", the words explain the failure.
  const isAfterFailure = matchAt(AFTER_FAILED_ACTION, text, at) !== null;
  if (CHOSEN_BY_PEOPLE.test(key) && !isAfterFailure) return false;
  if (isErrorCode || first.endsWith('ed')) return true;
  if (isAfterFailure || matchAt(AFTER_COMPLAINT, text, at)) return second !== '';
  return isPlain(second) && !LINKING_WORDS.has(second) && !words[1]?.endsWith(':');
}
