/**
 * The tool that runs a script of the model's. `peerward/agent` runs it, and this puts the outcome in words.
 * @module
 */
import type { CallToolResult } from '@modelcontextprotocol/server';
import { SCRIPT_INPUT_SCHEMA } from '../../agent/script-input.js';
import { ScriptRunner, type RunnerSettings } from '../../agent/script-runner.js';
import type { CodeError, CodeEvent, CodeResult, ToolCall } from '../../agent/types.js';
import type { Host } from '../../core/api/types.js';
import { describeLog, describeLogs, metaOf, NOTHING, textBlock } from './replies.js';
import type { Tool } from './tool.js';

const STATUS_WORDS: Record<ToolCall['status'], string> = {
  completed: 'completed',
  failed: 'failed',
  unknown: 'outcome unknown',
  refused: 'not run',
  pending: 'not run',
};

/** A tool's input is left out, since a client shows these lines as they come. */
function describeEvent(event: CodeEvent): string {
  if (event.type === 'log') return describeLog(event);
  return `${event.tool}: ${event.type === 'tool-start' ? 'started' : STATUS_WORDS[event.status]}`;
}

function describeError({ code, message, line, source, status, data }: CodeError): string[] {
  const lines = [`${code}: ${message}`];
  if (line !== undefined) lines.push(`at line ${line}`);
  if (source !== undefined) lines.push(`  ${line} | ${source}`);
  if (status !== undefined) lines.push(`Status: ${status}`);
  if (data !== undefined) lines.push(`Data: ${JSON.stringify(data)}`);
  return lines;
}

/** `said` is the script's own error, which often is that of a tool. */
function describeToolCalls(calls: ToolCall[], said = ''): string[] {
  if (calls.length === 0) return [];
  const lines = calls.map(({ tool, status, input, error, count }) => {
    const call = count === undefined ? `${tool}(${JSON.stringify(input) ?? ''})` : `${count} more of ${tool}`;
    const reason = error && !said.includes(error.message) ? ` ${JSON.stringify(error)}` : '';
    return `[${STATUS_WORDS[status]}] ${call}${reason}`;
  });
  return [`Tool calls:\n${lines.join('\n')}`];
}

/** It is text alone, since some clients show only structured content where there is any. */
function replyTo({ value, error, logs, toolCalls }: CodeResult): CallToolResult {
  if (error) {
    const lines = [
      ...describeError(error),
      ...describeToolCalls(toolCalls, error.message),
      ...describeLogs(logs),
    ];
    return { isError: true, content: [textBlock(lines.join('\n'))] };
  }
  const doubtful = toolCalls.filter(({ status }) => status !== 'completed');
  const texts = [JSON.stringify(value) ?? NOTHING, ...describeLogs(logs), ...describeToolCalls(doubtful)];
  return { content: texts.map(textBlock) };
}

export function scriptTool(host: Host, settings: RunnerSettings): Tool {
  const runner = new ScriptRunner(host, settings);
  return {
    listing: { name: 'run_script', description: runner.description, inputSchema: SCRIPT_INPUT_SCHEMA },
    origin: 'the script tool',
    async call(args, { signal, tags, report }) {
      const onEvent = report && ((event: CodeEvent) => report(describeEvent(event)));
      const { result, receipt, error } = await runner.run(args, { abortSignal: signal, tags, onEvent });
      return { reply: { ...replyTo(result), _meta: metaOf(receipt) }, error };
    },
  };
}
