/** Tells the application of trouble that fails no call. Users filter by the warning's name. */
export function emitWarning(message: string): void {
  process.emitWarning(message, 'PeerwardWarning');
}
