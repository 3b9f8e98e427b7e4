/**
 * The built-in peer, `peerward:intelligence`. It runs in the sandbox like any other, with no grants.
 * @module
 */
import { adaptiveContext } from './adaptive-context.js';
import { selectContext } from './select-context.js';

export { adaptiveContext as 'pro.runtime.adaptive_context', selectContext as select_context };
