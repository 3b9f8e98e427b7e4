/**
 * What the client is told of TLS, where it would otherwise do less than its user means.
 * @module
 */
import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { overlay } from '../../../shared/options.js';
import type { ClusterOptions } from './options.js';

/** What Node checks a certificate against when it is given no name. */
const FALLBACK_NAME = 'localhost';

function hostOf(server: string): string {
  const authority = server.replace(/^\w+:\/\//, '');
  if (isIP(authority)) return authority;
  return URL.parse(`nats://${authority}`)?.hostname.replace(/^\[|\]$/g, '') ?? authority;
}

/** The client names no host to Node when it dials an address, so the certificate is held to those that were listed. */
function identityCheck(servers: string[]): typeof checkServerIdentity {
  const unnamed = servers.map(hostOf).filter((host) => isIP(host) !== 0 || host === FALLBACK_NAME);
  return (name: string, certificate: PeerCertificate) => {
    const hosts = name === FALLBACK_NAME && unnamed.length > 0 ? unnamed : [name];
    const errors = hosts.map((host) => checkServerIdentity(host, certificate));
    return errors.includes(undefined) ? undefined : errors[0];
  };
}

/** With no options the client uses TLS only if the server offers it, whatever a URL's scheme says. */
export function tlsOptionsOf({ servers, tls }: ClusterOptions): object | undefined {
  const list = [servers].flat();
  if (!tls && !list.some((server) => /^tls:/i.test(server))) return undefined;
  return overlay(tls?.servername ? {} : { checkServerIdentity: identityCheck(list) }, tls as object);
}
