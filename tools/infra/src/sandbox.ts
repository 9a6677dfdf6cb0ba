import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { userFolder } from './folders.js';
import { HOST } from './ports.js';
import { run } from './programs.js';
import { Server, type Recipe } from './server.js';

/** A folder for private servers that speak TLS. One self-signed certificate is the authority, theirs and the client's. */
export class Sandbox {
  readonly certFile: string;
  readonly keyFile: string;
  private readonly servers: Server[] = [];

  private constructor(readonly dir: string) {
    this.certFile = join(dir, 'cert.pem');
    this.keyFile = join(dir, 'key.pem');
    process.once('exit', this.abandon);
  }

  static async create(): Promise<Sandbox> {
    const sandbox = new Sandbox(mkdtempSync(join(userFolder(), 'private-')));
    chmodSync(sandbox.dir, 0o711);
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=reach -addext subjectAltName=IP:${HOST}`;
    await run('openssl', [...request.split(' '), '-out', sandbox.certFile, '-keyout', sandbox.keyFile]);
    return sandbox;
  }

  async start(name: string, port: number, recipeIn: (dir: string) => Recipe): Promise<Server> {
    const dir = join(this.dir, `${name}-${port}`);
    const server = new Server(name, port, dir, recipeIn(dir));
    this.servers.push(server);
    await server.start();
    return server;
  }

  async down(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.kill(server.name === 'postgres' ? 'SIGQUIT' : 'SIGKILL')));
    process.off('exit', this.abandon);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }

  private readonly abandon = (): void => this.servers.forEach((server) => server.signal('SIGKILL'));
}
