import type { Part } from '../part.js';
import { memoryPart } from './memory.js';
import { mixedPart } from './mixed.js';
import { overrunPart } from './overrun.js';
import { scriptsPart } from './scripts.js';
import { waitingPart } from './waiting.js';

export const PARTS: Part[] = [mixedPart, overrunPart, memoryPart, waitingPart, scriptsPart];
