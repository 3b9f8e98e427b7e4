/**
 * The lazy modules that give a peer Node's own APIs.
 * @module
 */
import type { LazyModules } from './definition.js';

export const NODE_API_MODULES: LazyModules = {};
