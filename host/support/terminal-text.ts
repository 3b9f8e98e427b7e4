/** Characters that a terminal acts on, or that reorder a line: controls other than tab and line feed, and bidi marks. */
const TERMINAL_CONTROLS = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

/** Characters that show as nothing or as a plain space, so that two different texts look the same. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}|[^\P{Zs} ]/gu;

function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/**
 * Escapes terminal controls as JSON does, so JSON text stays valid and keeps its value. The result may be six times as
 * long as `text`.
 */
export function escapeControls(text: string): string {
  return text.replace(TERMINAL_CONTROLS, escapeUnit);
}

/** The same, for a text that must not start another line. */
export function escapeLine(text: string): string {
  return escapeControls(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

/** For a text that a person must see exactly. JSON text keeps its value. */
export function escapeInvisible(text: string): string {
  return text.replace(INVISIBLE, (character) => character.split('').map(escapeUnit).join(''));
}
