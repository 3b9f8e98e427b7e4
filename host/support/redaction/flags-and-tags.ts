/**
 * Removes sensitive values that have no colon or equals sign before them: those of command-line flags and XML elements.
 * @module
 */
import { REDACTED } from '../../../shared/reason.js';
import { isNoSecret } from './fields.js';
import { isSensitiveKey } from './keys.js';
import { continuesSentence } from './prose.js';

/** A long flag and the spaces after it, or the comma between two items of an argument list. */
const FLAG = /(?<![\w-])--([a-z][\w-]{0,63})(?:[ \t]{1,8}|\\{0,3}["'],\s{0,32}(?=\\{0,3}["']))/gi;

/** These are switches, so the next word is not their value. */
const TAKES_NO_VALUE = /^(?:no|skip|disable|ask|with)-|-stdin$/;

/** An unquoted value does not start as another flag, a placeholder or a shell's variable does. */
const FLAG_VALUE = /(\\{0,3}["'])((?:(?!\1)[^\n])*)|(?![-<([$|&])((?:\[REDACTED\]|[^\s"'`\\,;)\]}])+)/y;

const CURL_PASSWORD =
  /(\s(?:-u|--user|--proxy-user)[ =]?["']?[^\s:"']{1,128}:)(?<=\bcurl\b[^\n]{0,512})[^\s"']+/g;

/** An element that holds only text. The text ends at a closing tag, or where the whole string ends. */
const ELEMENT =
  /(<(?:[\w.-]{1,64}:)?([\w.-]{1,128})(?: [^<>]{0,256})?>(?:<!\[CDATA\[)?)([^<]+?)(?=(?:\]\]>)?<\/|(<?$))/g;

function redactFlags(text: string): string {
  let result = '';
  let copied = 0;
  FLAG.lastIndex = 0;
  for (let flag = FLAG.exec(text); flag; flag = FLAG.exec(text)) {
    const [, name = ''] = flag;
    if (!isSensitiveKey(name) || TAKES_NO_VALUE.test(name)) continue;
    FLAG_VALUE.lastIndex = FLAG.lastIndex;
    const match = FLAG_VALUE.exec(text);
    if (!match) continue;
    const [, quote, quoted, bare = ''] = match;
    const value = quoted ?? bare;
    FLAG.lastIndex = FLAG_VALUE.lastIndex;
    if (isNoSecret(value) || (quote === undefined && continuesSentence(value))) continue;
    result += text.slice(copied, FLAG.lastIndex - value.length) + REDACTED;
    copied = FLAG.lastIndex;
  }
  return result + text.slice(copied);
}

function redactElements(text: string, wasCut: boolean): string {
  return text.replace(ELEMENT, (whole, opening: string, name: string, value: string, end?: string) => {
    const isElement = end === undefined || wasCut;
    return isElement && isSensitiveKey(name) && !isNoSecret(value.trim()) ? opening + REDACTED : whole;
  });
}

/** In a text that `wasCut`, the last element may have lost its closing tag. */
export function redactFlagsAndTags(text: string, wasCut: boolean): string {
  const withoutFlags = text.includes('--') ? redactFlags(text) : text;
  const withoutCurl = text.includes('curl')
    ? withoutFlags.replace(CURL_PASSWORD, `$1${REDACTED}`)
    : withoutFlags;
  return text.includes('<') ? redactElements(withoutCurl, wasCut) : withoutCurl;
}
