/**
 * Flags that commands share, and parsers that check a flag's value with the library's own rule for it.
 * @module
 */
import { InvalidArgumentError, Option } from 'commander';
import { oneOf, type Rule } from '../../shared/options.js';

export interface SourceFlags {
  root?: string;
  module?: string[];
}

export const PEER_HELP = 'a source file, a bundle from "peerward build", or peerward:intelligence';

/** The text that ends a command's help. */
export function examples(...commands: string[]): string {
  return ['', 'Examples:', ...commands.map((command) => `  ${command}`)].join('\n');
}

export function configFlag(): Option {
  return new Option(
    '--config <file>',
    'the config file (default: peerward.yaml, .yml or .json in this folder)',
  );
}

export function rootFlag(byDefault = "the folder of the peer's file"): Option {
  return new Option('--root <folder>', `the folder that the peer may import from (default: ${byDefault})`);
}

/** The parser of a flag that may be repeated. */
export function collect(item: string, items: string[] = []): string[] {
  return [...items, item];
}

export function moduleFlag(): Option {
  const description = 'allow imports of only the packages named with this flag; may be repeated';
  return new Option('--module <name>', description).argParser(collect);
}

function addTag(typed: string, tags: Record<string, string> = {}): Record<string, string> {
  const [name = '', ...value] = typed.split('=');
  if (name === '' || value.length === 0)
    throw new InvalidArgumentError('It must be name=value, such as order=1234.');
  if (Object.hasOwn(tags, name)) throw new InvalidArgumentError('Each tag name may be used only once.');
  return { ...tags, [name]: value.join('=') };
}

export function tagFlag(description: string): Option {
  return new Option('--tag <name=value>', `${description}; may be repeated`).argParser(addTag);
}

function checked<Value>(value: Value, rule: Rule): Value {
  if (!rule.accepts(value)) throw new InvalidArgumentError(`It must be ${rule.expected}.`);
  return value;
}

export function textParser(rule: Rule): (text: string) => string {
  return (text) => checked(text, rule);
}

/** Accepts one of `words`, in any letter case. */
export function wordParser(words: readonly string[]): (text: string) => string {
  return (text) => checked(text.toLowerCase(), oneOf(words));
}

export function numberParser(rule: Rule): (text: string) => number {
  return (text) => checked(text.trim() === '' ? NaN : Number(text), rule);
}
