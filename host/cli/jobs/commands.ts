/**
 * `peerward jobs`: reads and changes a store of durable jobs. It runs no peer and no grant; the application does.
 * @module
 */
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import { aString, quote } from '../../../shared/options.js';
import { JOB_STATUSES, type JobStatus } from '../../jobs/stores/store.js';
import type { Job, JobAnswer } from '../../jobs/types.js';
import { count } from '../../support/count.js';
import { tagFlag, textParser, wordParser } from '../flags.js';
import { nameOfFile, parseInput, readTextInput } from '../input.js';
import { parseTime } from '../ledger-flags.js';
import { print, printNote, warn } from '../output.js';
import { tableWriter } from '../table.js';
import { cellsOfJob, describeJob, JOB_HEADINGS, jobRecord } from './describe-job.js';
import { addStoreFlags, withStore, type StoreFlags } from './store-flags.js';

interface JobFlags extends StoreFlags {
  json?: boolean;
}

interface ListFlags extends JobFlags {
  status?: JobStatus;
  peer?: string;
  tag?: Record<string, string>;
  since?: Date;
  until?: Date;
}

interface AnswerFlags extends JobFlags {
  value?: string;
  valueFile?: string;
  error?: string;
  proceed?: boolean;
}

const ID_HELP = "the job's id";

async function list(flags: ListFlags): Promise<void> {
  const { status, peer: name, tag: tags, since, until } = flags;
  const found = await withStore(flags, (stored) => stored.list({ status, name, tags }));
  const jobs = found.filter(
    ({ startedAt }) => !(since && startedAt < since) && !(until && startedAt >= until),
  );
  if (jobs.length === 0 && !flags.json) return printNote('no job matches');
  const lines = flags.json ? jobs.map(jobRecord) : tableWriter(JOB_HEADINGS)(jobs.map(cellsOfJob));
  for (const line of lines) print(line);
}

async function saveRecording(id: string, file: string, flags: JobFlags): Promise<void> {
  const { OWNER_ONLY } = await import('../../support/files/key-file.js');
  const { createFile } = await import('../../support/files/write-file.js');
  await createFile(file, await withStore(flags, (stored) => stored.recording(id)), OWNER_ONLY);
  print(flags.json ? JSON.stringify({ file }) : file);
  warn("it holds the peer's code, the input and all that the grants returned, with nothing redacted");
}

async function show(id: string, flags: JobFlags & { recording?: string }): Promise<void> {
  if (flags.recording !== undefined) return saveRecording(id, flags.recording, flags);
  const job = await withStore(flags, (stored) => stored.get(id));
  if (!job) throw new PeerwardError('ERR_OPTIONS', `there is no job ${quote(id)}; see "peerward jobs list"`);
  print(flags.json ? jobRecord(job) : describeJob(job));
}

async function answerOf({ value, valueFile, error, proceed }: AnswerFlags): Promise<JobAnswer> {
  if ([value, valueFile, error, proceed].filter((given) => given !== undefined).length !== 1) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'pass exactly one of --value, --value-file, --error and --proceed',
    );
  }
  if (value !== undefined) {
    return {
      value: parseInput(value, '--value', `text needs double quotes that the shell keeps, as in '"yes"'`),
    };
  }
  if (valueFile !== undefined) {
    return {
      value: parseInput(await readTextInput(valueFile), nameOfFile(valueFile), 'give one JSON value'),
    };
  }
  return error === undefined ? { proceed: true } : { error };
}

function report(job: Job, { json }: JobFlags, text: string): void {
  print(json ? jobRecord(job) : text);
}

async function answer(id: string, useId: string, flags: AnswerFlags): Promise<void> {
  const given = await answerOf(flags);
  const job = await withStore(flags, (stored) => stored.answer(id, useId, given));
  const next = job.receipt
    ? 'the job has finished'
    : 'an application that has the store open will resume the job';
  report(job, flags, `the answer is stored; ${next}`);
}

async function cancel(id: string, flags: JobFlags): Promise<void> {
  const job = await withStore(flags, (stored) => stored.cancel(id));
  if (job.status !== 'cancelled') {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `the job ${quote(id)} was not cancelled: it has already ${job.status}`,
    );
  }
  report(job, flags, 'cancelled');
}

async function prune(flags: JobFlags & { before: Date }): Promise<void> {
  const removed = await withStore(flags, (stored) => stored.prune(flags.before));
  print(flags.json ? JSON.stringify({ removed }) : `removed ${count(removed, 'job')}`);
}

export function defineJobs(program: Command): void {
  const jobs = program
    .command('jobs')
    .description('list, answer, cancel and prune the durable jobs in a store');
  addStoreFlags(jobs.command('list'))
    .description('list jobs, oldest first')
    .option('--status <status>', JOB_STATUSES.join(', '), wordParser(JOB_STATUSES))
    .option('--peer <name>', 'only jobs of the peer with this name')
    .addOption(tagFlag('only jobs with this tag'))
    .option(
      '--since <time>',
      'only jobs started since this date or time (UTC by default), or an age such as 7d',
      parseTime,
    )
    .option('--until <time>', 'only jobs started before this time', parseTime)
    .option('--json', 'print each job as one line of JSON')
    .action(list);
  addStoreFlags(jobs.command('show'))
    .description('print one job, with each grant call that is waiting for an answer')
    .argument('<id>', ID_HELP)
    .option('--recording <file>', 'export a finished job to a new file, for "peerward replay <file>"')
    .option('--json', 'print it as JSON, on one line')
    .action(show);
  addStoreFlags(jobs.command('answer'))
    .description('answer a grant call that is waiting; the application then resumes the job')
    .argument('<id>', ID_HELP)
    .argument('<use>', 'the id of the grant call, which "jobs show" prints as "use"')
    .option('--value <json>', 'the value that the grant call returns')
    .option('--value-file <path>', 'the same, from a file, or from standard input if the path is -')
    .addOption(new Option('--error <message>', 'make the grant call throw').argParser(textParser(aString)))
    .option('--proceed', 'have the application run the grant again, with proceeding: true')
    .option('--json', 'print the job as JSON')
    .action(answer);
  addStoreFlags(jobs.command('cancel'))
    .description('end a job; what its grants have done is not undone')
    .argument('<id>', ID_HELP)
    .option('--json', 'print the job as JSON')
    .action(cancel);
  addStoreFlags(jobs.command('prune'))
    .description('remove the jobs that ended before a time; unfinished jobs stay')
    .requiredOption('--before <time>', 'a date or time, or an age such as 30d', parseTime)
    .option('--json', 'print the count as JSON')
    .action(prune);
}
