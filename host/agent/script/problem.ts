/** A reason why a script cannot be run, at an offset in its text. `prepareScript` turns it into a `PeerwardError`. */
export class ScriptProblem extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}
