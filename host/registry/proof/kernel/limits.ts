/**
 * The kernel's name and its limits. They decide which certificates pass, so a change to any of them, or to
 * the obligations that the kernel derives, needs a new name.
 * @module
 */

export const KERNEL_ID = 'peerward-lia-1';

/** Longest text of one function, in UTF-16 units. Bounds the parser's time. */
export const MAX_TEXT_LENGTH = 20_000;

/** Deepest nesting of brackets, statements or expressions. Keeps a verdict independent of the stack's size. */
export const MAX_NESTING = 200;

/** Deepest nesting of objects in a value, for the same reason. */
export const MAX_OBJECT_DEPTH = 16;

/** Most terms handled while the obligations are derived. */
export const MAX_DERIVATION_WORK = 200_000;

/** Most constants that a factor or a divisor may be chosen from. Each is one more case in the proof. */
export const MAX_CHOICES = 32;

/** No coefficient of an obligation reaches this, which bounds the cost of each step on it. */
export const MAX_COEFFICIENT = 2n ** 256n;

/** Most steps in a certificate, most cases open at once, and most digits in one of its integers. */
export const MAX_STEPS = 20_000;
export const MAX_CASE_DEPTH = 500;
export const MAX_DIGITS = 160;

/** Most terms handled while a certificate is checked. */
export const MAX_CHECK_WORK = 1_000_000;
