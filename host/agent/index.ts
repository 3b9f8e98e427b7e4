/**
 * The `peerward/agent` entry: one tool with which a model runs scripts that call your other tools.
 * @module
 */
export { codeTool } from './code-tool.js';
export { mcpTools } from './mcp-tools.js';
export type { CodeEvent, CodeResult, CodeTool, CodeToolOptions, Tools } from './types.js';
