/** The size of `sun_path`, less its closing zero. Node cuts a longer path short without a word. */
export const MAX_SOCKET_PATH_BYTES = process.platform === 'linux' ? 107 : 103;
