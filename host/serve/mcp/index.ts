export { operationTools } from './operation-tools.js';
export { scriptTool, type ScriptSettings } from './script-tool.js';
export { serveTools } from './server.js';
export { toolsByName } from './tool.js';
