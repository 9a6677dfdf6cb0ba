import { destination, pino, type Logger } from 'pino';

/** JSON lines on standard error, which leaves standard output to what a command prints. */
export const log: Logger = pino(
  { level: process.env.REACH_LOG_LEVEL?.toLowerCase() || 'info', formatters: { level: (level) => ({ level }) } },
  destination({ fd: 2, sync: true }),
);
