import { StringDecoder } from 'string_decoder/lib/string_decoder.js';
import type { Install } from '../../lazy-modules/scope.js';

export const install: Install = () => ({ 'node:string_decoder': { StringDecoder } });
