/**
 * `DOMException`, the error class of the web's APIs.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { defineConstants, defineInterface, isObject, toText } from '../web-idl/web-idl.js';

/** The old numeric codes, from 1: each one's name, less `Error`, and its constant, less `_ERR`. */
const CODES = [
  ['IndexSize', 'INDEX_SIZE'],
  ['DOMStringSize', 'DOMSTRING_SIZE'],
  ['HierarchyRequest', 'HIERARCHY_REQUEST'],
  ['WrongDocument', 'WRONG_DOCUMENT'],
  ['InvalidCharacter', 'INVALID_CHARACTER'],
  ['NoDataAllowed', 'NO_DATA_ALLOWED'],
  ['NoModificationAllowed', 'NO_MODIFICATION_ALLOWED'],
  ['NotFound', 'NOT_FOUND'],
  ['NotSupported', 'NOT_SUPPORTED'],
  ['InUseAttribute', 'INUSE_ATTRIBUTE'],
  ['InvalidState', 'INVALID_STATE'],
  ['Syntax', 'SYNTAX'],
  ['InvalidModification', 'INVALID_MODIFICATION'],
  ['Namespace', 'NAMESPACE'],
  ['InvalidAccess', 'INVALID_ACCESS'],
  ['Validation', 'VALIDATION'],
  ['TypeMismatch', 'TYPE_MISMATCH'],
  ['Security', 'SECURITY'],
  ['Network', 'NETWORK'],
  ['Abort', 'ABORT'],
  ['URLMismatch', 'URL_MISMATCH'],
  ['QuotaExceeded', 'QUOTA_EXCEEDED'],
  ['Timeout', 'TIMEOUT'],
  ['InvalidNodeType', 'INVALID_NODE_TYPE'],
  ['DataClone', 'DATA_CLONE'],
] as const;

class DOMException extends Error {
  readonly #name: string;
  readonly #message: string;

  constructor(message: unknown = '', options: unknown = 'Error') {
    super();
    this.#message = toText(message);
    this.#name = toText(isObject(options) ? (options as { name?: unknown }).name : options);
    if (isObject(options) && 'cause' in options) {
      Object.defineProperty(this, 'cause', { value: options.cause, writable: true, configurable: true });
    }
    // The stack that `super` took has neither the name nor the message.
    Error.captureStackTrace(this, new.target);
  }

  // The engine reads these two during `super`, before the fields exist.
  override get name(): string {
    return #name in this ? this.#name : 'Error';
  }

  override get message(): string {
    return #message in this ? this.#message : '';
  }

  get code(): number {
    return CODES.findIndex(([name]) => `${name}Error` === this.#name) + 1;
  }
}

defineInterface(DOMException);
defineConstants(DOMException, Object.fromEntries(CODES.map(([, name], index) => [`${name}_ERR`, index + 1])));

export const install: Install = () => ({ DOMException });
