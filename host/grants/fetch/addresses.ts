/**
 * Which addresses a request may lead to. A listed origin that is itself an address needs no such check: listing
 * it is the permission.
 * @module
 */
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

/** All public IPv6 addresses are in it. ipaddr.js calls unassigned ones outside it unicast too. */
const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
/** How a network with only IPv6 reaches the IPv4 address in the last four bytes. */
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

function isPublic(address: Address): boolean {
  if (address instanceof ipaddr.IPv6) {
    if (address.match(NAT64)) return isPublic(new ipaddr.IPv4(address.toByteArray().slice(-4)));
    if (!address.match(GLOBAL_UNICAST)) return false;
  }
  return address.range() === 'unicast';
}

function readRange(typed: string): Range {
  const text = typed.trim();
  // ipaddr.js alone would read "10" and "010.0.0.1" as addresses, and not the ones that were meant.
  if (isIP(text)) {
    const address = ipaddr.process(text);
    return [address, address.toByteArray().length * 8];
  }
  if (isIP(text.split('/')[0] ?? '') && ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text);
  throw new PeerwardError(
    'ERR_OPTIONS',
    `fetchGrant: ${quote(typed)} in allowAddresses is not an address or range, such as 10.0.0.7 or 10.0.0.0/8`,
  );
}

export class AddressPolicy {
  readonly #listed: Range[];
  readonly #hosts: 'listed' | 'any';

  /** `hosts` is `any` for the requests that only `public` allows, whose hosts nobody has vouched for. */
  constructor(allowAddresses: readonly string[], hosts: 'listed' | 'any' = 'listed') {
    this.#hosts = hosts;
    this.#listed = allowAddresses.map(readRange);
  }

  /** A socket makes no look-up for a host that is an address, so that is judged beforehand. */
  checkLiteral({ hostname }: URL): void {
    const address = hostname.replace(/^\[(.*)\]$/, '$1');
    if (this.#hosts === 'any' && isIP(address)) this.choose(hostname, [address]);
  }

  /**
   * Those of a name's addresses that may be connected to, written as they were judged, so that no other
   * parser can read them otherwise. Throws `ERR_DENIED` if there is none.
   */
  choose(hostname: string, found: readonly string[]): string[] {
    const addresses = found.filter((text) => isIP(text)).map((text) => ipaddr.process(text));
    if (addresses.length === 0) {
      throw Object.assign(new Error(`${hostname} has no address`), { code: 'ENOTFOUND' });
    }
    const chosen = addresses.filter((address) => this.#allows(hostname, address));
    if (chosen.length > 0) return chosen.map(String);
    const fix = this.#hosts === 'any' ? 'its origin in allow and the address' : 'it';
    // The peer reads the message, and only the application reads the cause.
    throw new PeerwardError(
      'ERR_DENIED',
      `fetch: ${quote(hostname)} has no public address; to reach a private one, list ${fix} in allowAddresses`,
      { cause: new Error(`${hostname} resolves to ${found.join(', ')}`) },
    );
  }

  #allows(hostname: string, address: Address): boolean {
    if (this.#hosts === 'listed' && hostname === 'localhost' && address.range() === 'loopback') return true;
    const isListed = this.#listed.some((range) => range[0].kind() === address.kind() && address.match(range));
    return isListed || isPublic(address);
  }
}
