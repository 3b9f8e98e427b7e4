/**
 * Finds MCP configs, skills and nested peerward configs in the scanned folder, in one order. It enters no link: a
 * folder that one leads to is either found where it is, or lies outside.
 * @module
 */
import type { Dirent } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { CONFIG_NAMES } from '../../../config/types.js';
import { compareText } from '../../model/order.js';
import type { Scan } from '../scan.js';

interface AgentFiles {
  mcpConfigs: string[];
  skills: string[];
  /** The peerward configs in subfolders. */
  nestedConfigs: string[];
}

const SKIPPED = ['.git', 'node_modules'];
const EDITOR_FOLDERS = ['.cursor', '.vscode'];
const AGENT_FOLDERS = [...EDITOR_FOLDERS, '.claude', '.agents', 'skills'];

async function entriesOf(scan: Scan, path: string): Promise<Dirent[]> {
  try {
    const entries = await readdir(path, { withFileTypes: true });
    return entries.sort((first, second) => compareText(first.name, second.name));
  } catch {
    scan.graph.leftOut('the folder cannot be listed', { file: scan.folder.nameOf(path), line: 1 });
    return [];
  }
}

/** Most links are of no concern. One where an agent looks for its settings may hide some. */
async function checkLink(scan: Scan, path: string, parent: string, found: AgentFiles): Promise<void> {
  const name = basename(path);
  if (!AGENT_FOLDERS.includes(name) && parent !== 'skills') return;
  const at = { file: scan.folder.nameOf(path), line: 1 };
  const real = await scan.attempt("the link's target", at, () => scan.folder.real(path));
  if (real === undefined || !EDITOR_FOLDERS.includes(name)) return;
  if (await lstat(join(real, 'mcp.json')).catch(() => undefined))
    found.mcpConfigs.push(join(path, 'mcp.json'));
}

export async function findAgentFiles(scan: Scan): Promise<AgentFiles> {
  const found: AgentFiles = { mcpConfigs: [], skills: [], nestedConfigs: [] };
  let entriesLeft = scan.limits.files;
  // The scanned folder's own name has no say, so that the result is the same under any.
  const waiting = [{ path: scan.folder.root, name: '', depth: 0 }];
  for (const folder of waiting) {
    for (const entry of await entriesOf(scan, folder.path)) {
      if (SKIPPED.includes(entry.name)) continue;
      if (--entriesLeft < 0) {
        scan.graph.reached('files');
        return found;
      }
      const path = join(folder.path, entry.name);
      const name = entry.name.toLowerCase();
      if (entry.isDirectory()) {
        if (folder.depth < scan.limits.depth) waiting.push({ path, name, depth: folder.depth + 1 });
        else scan.graph.reached('depth');
      } else if (name === '.mcp.json' || (name === 'mcp.json' && EDITOR_FOLDERS.includes(folder.name))) {
        found.mcpConfigs.push(path);
      } else if (name === 'skill.md') {
        found.skills.push(path);
      } else if (folder.depth > 0 && CONFIG_NAMES.includes(name)) {
        found.nestedConfigs.push(path);
      } else if (entry.isSymbolicLink()) {
        await checkLink(scan, path, folder.name, found);
      }
    }
  }
  return found;
}
