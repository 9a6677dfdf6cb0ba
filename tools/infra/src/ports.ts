import { randomInt } from 'node:crypto';
import { connect, createServer } from 'node:net';

export const HOST = '127.0.0.1';
const handedOut = new Set<number>();
/** A port is unbound until its server is up, so test workers, which cannot see each other's, keep to their own. */
const SHARES = 8;
const SHARE = Number(process.env.JEST_WORKER_ID ?? 0) % SHARES;

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, HOST, () => server.close(() => resolve(true)));
  });
}

/** Below the ephemeral range, so that no outgoing connection takes the port while its server is down. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 15_000 + SHARE + SHARES * randomInt(17_000 / SHARES);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await isFree(port)) return port;
  }
}

/** The first bytes that a server answers with, or none. */
export function ask(port: number, request: Buffer | string): Promise<Buffer> {
  return new Promise((resolve) => {
    let answer: Buffer = Buffer.alloc(0);
    const socket = connect(port, HOST).setTimeout(2000, () => socket.destroy());
    socket.once('data', (data) => {
      answer = data;
      socket.destroy();
    });
    socket.on('error', () => socket.destroy()).on('close', () => resolve(answer));
    socket.write(request);
  });
}
