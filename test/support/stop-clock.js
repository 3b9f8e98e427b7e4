// Loaded into a sandbox thread, it stops the clock by which the thread ends a turn, so the thread gets stuck.
performance.now = () => 0;

export default () => {};
