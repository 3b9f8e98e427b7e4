/** Thrown for code that the theory does not cover. Its message is the reason. */
export class OutsideTheory extends Error {
  readonly mend: string;

  constructor(reason: string, mend: string) {
    super(reason);
    this.mend = mend;
  }
}

export function tooLarge(what: string): OutsideTheory {
  return new OutsideTheory(what, 'Split the operation into smaller ones');
}
