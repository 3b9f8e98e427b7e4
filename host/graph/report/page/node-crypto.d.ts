/** Selectors import the prefixes of ids from a module that also hashes. The build leaves the hashing out. */
declare module 'node:crypto';
