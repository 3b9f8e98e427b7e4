import type { Install } from '../../quickjs-scripts.js';
import { fetchGlobals } from '../fetch/fetch.js';

export const install: Install = ({ useFetchGrant }) =>
  fetchGlobals({ useFetchGrant, TextEncoder, TextDecoder });
