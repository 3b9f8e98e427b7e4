// The pure build of core-js changes none of the peer's built-ins.
import URL from 'core-js-pure/web/url.js';
import URLSearchParams from 'core-js-pure/web/url-search-params.js';
import type { Install } from '../../lazy-modules/scope.js';

export const install: Install = () => ({ URL, URLSearchParams });
