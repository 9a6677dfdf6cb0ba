import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { userFolder } from './folders.js';
import { kafkaRecipe } from './kafka.js';
import { makePlan } from './plan.js';
import { freePort, HOST } from './ports.js';
import { ensurePrograms, run } from './programs.js';
import { Server } from './server.js';

export interface SecureKafka {
  server: Server;
  /** Asks for nothing. */
  plainAddress: string;
  /** Asks for TLS with a client certificate, and for SASL PLAIN or SCRAM-SHA-512. */
  secureAddress: string;
  username: string;
  password: string;
  /** One self-signed certificate serves as the authority, the broker's and the client's. */
  certFile: string;
  keyFile: string;
  down(): Promise<void>;
}

/** Starts a broker that nobody else uses, with a second listener that is secured. */
export async function startSecureKafka(): Promise<SecureKafka> {
  await ensurePrograms(['ps', 'java', 'mvn', 'kcat']);
  const dir = mkdtempSync(join(userFolder(), 'private-'));
  const { clusterId, password, kafka } = await makePlan({ kafka: 1 });
  const { port, internal, controller } = kafka[0]!;
  const [plainAddress, secureAddress] = [`${HOST}:${port}`, `${HOST}:${await freePort()}`];
  const username = `user-${randomBytes(3).toString('hex')}`;
  const [certFile, keyFile, storeFile] = [join(dir, 'cert.pem'), join(dir, 'key.pem'), join(dir, 'store.pem')];
  const selfSigned = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=kafka -addext subjectAltName=IP:${HOST}`;
  await run('openssl', [...selfSigned.split(' '), '-out', certFile, '-keyout', keyFile]);
  writeFileSync(storeFile, readFileSync(keyFile, 'utf8') + readFileSync(certFile, 'utf8'));

  const listeners = `CLIENT://${plainAddress},SECURE://${secureAddress},INTERNAL://${HOST}:${internal},CONTROLLER://${HOST}:${controller}`;
  const overrides = `
    listeners=${listeners}
    advertised.listeners=${listeners}
    listener.security.protocol.map=CLIENT:PLAINTEXT,SECURE:SASL_SSL,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
    sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
    listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_${username}="${password}";
    listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
    listener.name.secure.ssl.client.auth=required
    ssl.keystore.type=PEM
    ssl.keystore.location=${storeFile}
    ssl.truststore.type=PEM
    ssl.truststore.location=${certFile}\n`;

  const plain = kafkaRecipe(dir, clusterId, kafka, 0);
  let hasUser = false;
  const server = new Server('kafka', port, dir, {
    answers: () => plain.answers(),
    async prepare() {
      const command = await plain.prepare();
      const [java, file] = [command.args.slice(0, -2), command.args.at(-1)!];
      appendFileSync(file, overrides);
      if (hasUser) return command;
      // A SCRAM user is part of the formatted data.
      rmSync(join(dir, 'data'), { recursive: true });
      const user = `--add-scram=SCRAM-SHA-512=[name=${username},password=${password}]`;
      await run('java', [...java, 'kafka.tools.StorageTool', 'format', `--cluster-id=${clusterId}`, '-c', file, user]);
      hasUser = true;
      return command;
    },
  });
  const abandon = (): void => void server.signal('SIGKILL');
  const down = async (): Promise<void> => {
    await server.kill();
    process.off('exit', abandon);
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', abandon);
  await server.start().catch((error: unknown) => down().then(() => Promise.reject(error)));
  return { server, plainAddress, secureAddress, username, password, certFile, keyFile, down };
}
