// Runs inside every system's handler, so that all are counted alike and at the same small cost.
import { connect, type Socket } from 'node:net';
import { nowUs } from '../stats.js';

export interface Report {
  handled: number;
  lastKeys: string[];
  /** From send to handler done, and the tool call alone, for events that carry `sentUs`. */
  latenciesUs: number[];
  callsUs: number[];
}

export interface Handled {
  bizKey?: string;
  payload: Record<string, unknown>;
}

const REPORT_AFTER_MS = 20;
const LAST_KEYS = 8;

let socket: Socket | undefined;
let report: Report | undefined;

function flush(): void {
  socket ??= connect({ host: '127.0.0.1', port: Number(process.env.BENCH_TALLY_PORT), noDelay: true });
  socket.write(`${JSON.stringify(report)}\n`);
  report = undefined;
}

export function tally({ bizKey, payload: { sentUs } }: Handled, calledUs?: number): void {
  if (!report) {
    report = { handled: 0, lastKeys: [], latenciesUs: [], callsUs: [] };
    setTimeout(flush, REPORT_AFTER_MS);
  }
  if (bizKey) report.lastKeys[report.handled % LAST_KEYS] = bizKey;
  report.handled++;
  if (typeof sentUs !== 'number') return;
  const now = nowUs();
  report.latenciesUs.push(now - sentUs);
  if (calledUs !== undefined) report.callsUs.push(now - calledUs);
}
