/**
 * Says in plain words what the labels that a scan gives to a node mean.
 * @module
 */
import { kindOf, type GraphNode } from '../../model/types.js';

/** A sentence for any value of a label, or one for each value that the scan gives it. */
type Wording = ((value: string) => string) | Record<string, string>;

/** By a node's kind and a label's name, or by the name alone if any kind can have the label. */
const WORDINGS: Record<string, Wording> = {
  opaque: () => 'It is opaque: the scan cannot tell what it does.',
  critical: { true: 'It is marked as critical, so a new path to it fails a diff.' },
  'secret kept': {
    variable: 'Its value is kept in an environment variable.',
    file: 'Its value is kept in a file.',
  },
  'peer from': (source) => `Its code comes from ${source}.`,
  'peer isolation': {
    thread: 'It runs on QuickJS, in a worker thread.',
    process: 'It runs on V8, in a child process.',
  },
  'grant defined': (place) => `Its function is defined at ${place}.`,
  'grant terms': (digest) =>
    `Its settings in the config have the hash ${digest}, which changes when they do.`,
  'evidence grants': (names) => `The contract allows ${names ? `these grants: ${names}` : 'no grants'}.`,
  'evidence level': {
    declared: "The contract is stated in the peer's source, and no registry has verified it.",
    verified: 'The registry has verified the contract.',
    checked: 'The contract has no proof, but it is checked on every call.',
    proved: 'The registry has proved the contract.',
  },
  'source receipts': (number) => `Receipts in the ledger: ${number}.`,
  'source key': {
    given: 'The ledger was checked against the public key that the scan was given.',
    'its own': 'The ledger was checked only against its own stored key, which anyone could forge.',
  },
  'receipt calls': (number) => `Calls that ran: ${number}.`,
  'receipt refusedCalls': (number) => `Calls that were refused: ${number}.`,
  'receipt former': { true: 'The config no longer has this operation.' },
  'receipt formerGrants': (names) => `It used grants that the config no longer gives it: ${names}.`,
};

function ownValue<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A line for each label. One that a user made up is shown as it was written. */
export function describeLabels({ id, labels }: GraphNode): string[] {
  return Object.entries(labels).map(([name, value]) => {
    const wording = ownValue(WORDINGS, `${kindOf(id)} ${name}`) ?? ownValue(WORDINGS, name) ?? {};
    if (typeof wording === 'function') return wording(value);
    return ownValue(wording, value) ?? `${name}: ${value}`;
  });
}
