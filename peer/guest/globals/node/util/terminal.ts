/**
 * `util.styleText` and `util.stripVTControlCharacters`.
 * @module
 */
import { checkType, invalidValue } from '../errors.js';

type Codes = [open: number, close: number];

const COLOR_NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];

/** The terminal codes of each style, which Node offers as `util.inspect.colors`. */
export const STYLES: Record<string, Codes> = Object.assign(Object.create(null) as object, {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
} satisfies Record<string, Codes>);

COLOR_NAMES.forEach((name, index) => {
  const background = `bg${name.charAt(0).toUpperCase()}${name.slice(1)}`;
  STYLES[name] = [30 + index, 39];
  STYLES[background] = [40 + index, 49];
  STYLES[`${name}Bright`] = [90 + index, 39];
  STYLES[`${background}Bright`] = [100 + index, 49];
});
STYLES.gray = STYLES.grey = [90, 39];
STYLES.bgGray = STYLES.bgGrey = [100, 49];

const INTRODUCER = String.raw`[\x1b\x9b][[\]()#;?]*`;
const PARAMETER = String.raw`[-\w/#&.:=?%@~]`;
/** As in a link or a window's title, which runs up to a terminator. */
const COMMAND = String.raw`(?:(?:;${PARAMETER}+)*|[a-zA-Z\d]+(?:;${PARAMETER}*)*)(?:\x07|\x1b\\|\x9c)`;
/** As in a colour or a move of the cursor. */
const CONTROL = String.raw`(?:\d{1,4}(?:;\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]`;

let escapeSequence: RegExp | undefined;

export function stripVTControlCharacters(text: string): string {
  checkType(text, 'str', 'string');
  escapeSequence ??= new RegExp(`${INTRODUCER}(?:${COMMAND}|${CONTROL})`, 'g');
  return text.replace(escapeSequence, '');
}

/** A peer's `stdout` is no terminal. So, as on Node, the text is styled only for another stream or if not asked to check. */
export function styleText(
  format: string | string[],
  text: string,
  { validateStream = true, stream }: { validateStream?: boolean; stream?: { isTTY?: boolean } } = {},
): string {
  checkType(text, 'text', 'string');
  checkType(validateStream, 'options.validateStream', 'boolean');
  let [opening, styled, closing] = ['', text, ''];
  for (const name of [format].flat()) {
    if (name === 'none') continue;
    const codes = STYLES[name];
    if (!codes) throw invalidValue('format', name, `must be one of: '${Object.keys(STYLES).join("', '")}'`);
    const [open, close] = codes.map((code) => `\x1b[${code}m`) as [string, string];
    opening += open;
    closing = close + closing;
    // A nested style ends with the same code, and this one must go on after it. Bold and dim add to each other.
    const resumed = codes[1] === 22 ? close + open : open;
    styled = styled.replaceAll(close, (_close, at: number) =>
      at + close.length < styled.length ? resumed : close,
    );
  }
  return validateStream && !stream?.isTTY ? text : opening + styled + closing;
}
