/**
 * Runs the installed `ses`, which is the last file that the host allows this process to read.
 * @module
 */
import type {} from 'ses';
import { readFileSync } from 'node:fs';
import { runInThisContext } from 'node:vm';

const READ_FLAG = '--allow-fs-read=';
const file = process.execArgv.findLast((flag) => flag.startsWith(READ_FLAG))?.slice(READ_FLAG.length) ?? '';
// `require` would show the file's path to a peer, in the stack of a stack overflow.
runInThisContext(readFileSync(file, 'utf8'), { filename: 'peerward' });
