/**
 * How one of the web's lazy modules reaches its scope and the others. Each neighbour is loaded on first use, and is
 * the same whatever the peer has done to its globals. Every module has its own copy of this file.
 * @module
 */
import type { ModuleScope } from '../../lazy-modules/scope.js';
import type { BlobModule } from '../blob/blob.js';
import type { DomEventsModule } from '../dom-events/index.js';
import type { FormDataModule } from '../form-data/index.js';
import type { MessagingModule } from '../messaging/index.js';
import type { CloneModule } from '../structured-clone/index.js';
import type { TextModule } from '../text/text.js';
import type { UrlModule } from '../url/index.js';
import type { StreamsModule } from '../web-streams/streams.js';
import type { CodecModule } from '../zlib/codec.js';

interface Neighbours {
  blob: BlobModule;
  codec: CodecModule;
  'dom-events': DomEventsModule;
  'dom-exception': { DOMException: typeof DOMException };
  'form-data': FormDataModule;
  messaging: MessagingModule;
  'structured-clone': CloneModule;
  text: TextModule;
  url: UrlModule;
  'web-streams': StreamsModule;
}

export let scope: ModuleScope;

/** The first thing that a module's `install` calls. */
export function setScope(given: ModuleScope): void {
  scope = given;
}

export function load<Name extends keyof Neighbours>(name: Name): Neighbours[Name] {
  return scope.load(name) as unknown as Neighbours[Name];
}

export function domException(message: string, name: string): Error {
  return new (load('dom-exception').DOMException)(message, name);
}

/** Treats an error as uncaught: the call fails, though the code in progress goes on. */
export function reportUncaught(error: unknown): void {
  scope.currentRun()?.fail(error);
}
