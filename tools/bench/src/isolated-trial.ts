// A trial as a program of its own, so that its sender and sink are inside the network namespace too.
import { exitOnSignals } from './ground.js';
import { trial } from './trial.js';

exitOnSignals();
console.log(JSON.stringify(await trial(...(JSON.parse(process.argv[2]!) as Parameters<typeof trial>))));
