/**
 * `peerward graph`: the commands on what peers can reach. They are in `../graph/`.
 * @module
 */
import type { Command } from 'commander';
import { defineQuestions } from '../graph/questions.js';
import { defineScan } from '../graph/scan.js';
import { defineShowing } from '../graph/show.js';

export function defineGraph(program: Command): void {
  const graph = program.command('graph').description('show and check what every peer can reach');
  defineScan(graph);
  defineQuestions(graph);
  defineShowing(graph);
}
