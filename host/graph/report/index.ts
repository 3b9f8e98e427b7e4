export { renderReport } from './render.js';
export { serveReport, type ReportServer } from './serve.js';
