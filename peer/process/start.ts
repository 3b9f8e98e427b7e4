/**
 * The file that Node starts as a peer's process. It runs the rest under a name that is not a path, because a peer's
 * own `Error.prepareStackTrace` can read the file name of every frame below it.
 * @module
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { PROCESS_FOLDER, WORKER_FILE_NAME } from '../../shared/process-channel.js';

const folder = join(__dirname, PROCESS_FOLDER);
const source = readFileSync(join(folder, 'main.js'), 'utf8');
const main = compileFunction(source, ['require', '__dirname'], { filename: WORKER_FILE_NAME });
Reflect.apply(main, undefined, [require, folder]);
