/**
 * Lays out rows of text in columns.
 * @module
 */

/** Gives a function that lays out one batch of rows after another. The first batch sets the widths of the columns. */
export function tableWriter(headings: string[]): (rows: string[][]) => string[] {
  let widths: number[] | undefined;
  return (batch) => {
    const rows = widths ? batch : [headings, ...batch];
    const fixed = (widths ??= headings.map((_, column) =>
      rows.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
    ));
    return rows.map((row) =>
      row
        .map((cell, column) => cell.padEnd(fixed[column]!))
        .join('  ')
        .trimEnd(),
    );
  };
}
