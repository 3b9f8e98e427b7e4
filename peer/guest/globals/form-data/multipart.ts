/**
 * Writes and reads `multipart/form-data`.
 * @module
 */
import { load, scope } from '../web-idl/neighbours.js';
import { joinBytes } from '../web-idl/web-idl.js';
import { foreignBlob, FormData, type FormEntry } from './form-data.js';

const CRLF = '\r\n';
const DASH = 0x2d;

/** A parameter of a header, such as `; name="a"`, with a quoted value or a bare one. */
const PARAMETER = /;\s*([^\s;=]+)=(?:"([^"]*)"|([^;]*))/g;

function withCrlf(text: string): string {
  return text.replace(/\r\n?|\n/g, CRLF);
}

function escapeName(name: string): string {
  return name.replace(/[\r\n"]/g, encodeURIComponent);
}

function unescapeName(name: string): string {
  return name.replace(/%(?:0A|0D|22)/gi, decodeURIComponent);
}

export function writeMultipart(form: FormData): { bytes: Uint8Array; type: string } {
  const { encodeUtf8 } = load('text');
  const boundary = scope.callWorker('form-data.boundary') as string;
  const parts: Uint8Array[] = [];
  for (const [name, value] of form as unknown as Iterable<FormEntry>) {
    const head = `--${boundary}${CRLF}Content-Disposition: form-data; name="${escapeName(withCrlf(name))}"`;
    if (typeof value === 'string') {
      parts.push(encodeUtf8(head + CRLF + CRLF + withCrlf(value) + CRLF));
      continue;
    }
    const fileName = value.name ? `; filename="${escapeName(value.name)}"` : '';
    const type = `Content-Type: ${value.type || 'application/octet-stream'}`;
    const bytes = load('blob').bytesOfBlob(value);
    if (!bytes) throw foreignBlob();
    parts.push(encodeUtf8(head + fileName + CRLF + type + CRLF + CRLF), bytes, encodeUtf8(CRLF));
  }
  parts.push(encodeUtf8(`--${boundary}--${CRLF}`));
  return { bytes: joinBytes(parts), type: `multipart/form-data; boundary=${boundary}` };
}

function malformed(): TypeError {
  return new TypeError('Failed to parse body as FormData.');
}

function parametersOf(header: string): Map<string, string> {
  const found = [...header.matchAll(PARAMETER)];
  return new Map(
    found.map(([, name = '', quoted, bare = '']) => [name.toLowerCase(), quoted ?? bare.trim()]),
  );
}

function standsAt(bytes: Uint8Array, wanted: Uint8Array, at: number): boolean {
  return wanted.every((byte, index) => bytes[at + index] === byte);
}

/** Throws if `wanted` is not there. */
function positionOf(bytes: Uint8Array, wanted: Uint8Array, from: number): number {
  const first = wanted[0] as number;
  for (let at = bytes.indexOf(first, from); at >= 0; at = bytes.indexOf(first, at + 1)) {
    if (standsAt(bytes, wanted, at)) return at;
  }
  throw malformed();
}

function fileNameIn(parameters: Map<string, string>): string | undefined {
  const encoded = /^utf-8'[^']*'(.*)/i.exec(parameters.get('filename*') ?? '')?.[1];
  if (encoded !== undefined) return decodeURIComponent(encoded);
  const plain = parameters.get('filename');
  return plain && unescapeName(plain);
}

function addPart(form: FormData, head: string, content: Uint8Array): void {
  const headerOf = (name: string): string | undefined =>
    new RegExp(`^${name}:(.*)`, 'im').exec(head)?.[1]?.trim();
  const parameters = parametersOf(headerOf('content-disposition') ?? '');
  const name = parameters.get('name');
  if (name === undefined) throw malformed();
  const { decodeUtf8 } = load('text');
  const isBase64 = headerOf('content-transfer-encoding') === 'base64';
  const bytes = isBase64 ? Uint8Array.from(atob(decodeUtf8(content)), (char) => char.charCodeAt(0)) : content;
  const fileName = fileNameIn(parameters);
  const type = headerOf('content-type') ?? 'text/plain';
  const value =
    fileName === undefined ? decodeUtf8(bytes, true) : new (load('blob').File)([bytes], fileName, { type });
  form.append(unescapeName(name), value);
}

export function readMultipart(bytes: Uint8Array, contentType: string): FormData {
  const { encodeUtf8, decodeUtf8 } = load('text');
  const boundary = parametersOf(contentType).get('boundary');
  if (!boundary) throw malformed();
  const opening = encodeUtf8(`--${boundary}`);
  const delimiter = encodeUtf8(`${CRLF}--${boundary}`);
  const blankLine = encodeUtf8(CRLF + CRLF);
  const form = new FormData();
  let at = positionOf(bytes, opening, 0) + opening.length;
  while (bytes[at] !== DASH || bytes[at + 1] !== DASH) {
    const headEnd = positionOf(bytes, blankLine, at);
    const end = positionOf(bytes, delimiter, headEnd + CRLF.length);
    addPart(form, decodeUtf8(bytes.subarray(at, headEnd)), bytes.subarray(headEnd + blankLine.length, end));
    at = end + delimiter.length;
  }
  return form;
}
