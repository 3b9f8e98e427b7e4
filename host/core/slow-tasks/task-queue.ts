/**
 * Starts slow tasks a few at a time, with peers taking turns. All hosts share Node's thread pool, so they share this.
 * @module
 */

/** The pool has four threads unless the application asks for more. One stays free for its files and DNS. */
const MAX_RUNNING = 3;

/** So that one peer never takes every place. */
const MAX_RUNNING_OF_PEER = 2;

/** Starts a task, and resolves when it has ended. It never rejects. */
export type Job = () => Promise<void>;

interface PeerJobs {
  readonly waiting: Set<Job>;
  running: number;
}

/** By the peer's id, with the peer that has waited longest first. */
const peers = new Map<number, PeerJobs>();
let running = 0;

export function enqueue(peer: number, job: Job): void {
  const jobs = peers.get(peer) ?? { waiting: new Set(), running: 0 };
  peers.set(peer, jobs);
  jobs.waiting.add(job);
  startNext();
}

/** Does nothing to a job that has started. */
export function withdraw(peer: number, job: Job): void {
  peers.get(peer)?.waiting.delete(job);
  forgetIfIdle(peer);
}

function forgetIfIdle(peer: number): void {
  const jobs = peers.get(peer);
  if (jobs?.running === 0 && jobs.waiting.size === 0) peers.delete(peer);
}

function startNext(): void {
  if (running >= MAX_RUNNING) return;
  for (const [peer, jobs] of peers) {
    const [job] = jobs.waiting;
    if (!job || jobs.running >= MAX_RUNNING_OF_PEER) continue;
    jobs.waiting.delete(job);
    peers.delete(peer);
    peers.set(peer, jobs);
    void run(peer, jobs, job);
    return;
  }
}

async function run(peer: number, jobs: PeerJobs, job: Job): Promise<void> {
  running++;
  jobs.running++;
  await job();
  running--;
  jobs.running--;
  forgetIfIdle(peer);
  startNext();
}
