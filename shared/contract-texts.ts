/**
 * The text of a contract's functions: what a proof is about, and what a proved operation runs from.
 * @module
 */

/** Each is as the engine read it from the bundle: an arrow, a function or a method. */
export interface ContractTexts {
  requires?: string;
  run: string;
  ensures?: string;
}

export interface ProvedOperation {
  name: string;
  texts: ContractTexts;
  /** The fields of the input that the texts may see. */
  fields: string[];
}

/** What a schema may do to a value besides refusing it. A proof is about the value as it came. */
export type SchemaEffect = 'none' | 'transforms' | 'defaults' | 'unknown';
