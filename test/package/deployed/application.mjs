import * as peerward from 'peerward';
import runTasks from './tasks.cjs';

await runTasks(peerward);
