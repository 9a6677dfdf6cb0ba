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
  /** Asks for TLS with a client certificate, and for SASL PLAIN or SCRAM. */
  secureAddress: string;
  /** May do anything, as may a client of the plain address. */
  username: string;
  password: string;
  /** One self-signed certificate serves as the authority, the broker's and the client's. */
  certFile: string;
  keyFile: string;
  /** What the authorizer has refused so far, each as `USER OPERATION TYPE:NAME`. */
  denials(): string[];
  down(): Promise<void>;
}

const SCRAM = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];
const LOG_DENIALS = '-Dorg.slf4j.simpleLogger.log.kafka.authorizer.logger=info';
const DENIAL = /User:(\S+) is Denied operation = (\w+) .* resource = (\w+):LITERAL:(\S+)/g;

/**
 * Starts a broker that nobody else uses, with a second listener that is secured. `limitedUsers` log in with PLAIN and
 * the same password, and may do only what ACLs allow.
 */
export async function startSecureKafka(limitedUsers: readonly string[] = []): Promise<SecureKafka> {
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
  const logins = [username, ...limitedUsers].map((user) => `user_${user}="${password}"`).join(' ');
  const overrides = `
    listeners=${listeners}
    advertised.listeners=${listeners}
    listener.security.protocol.map=CLIENT:PLAINTEXT,SECURE:SASL_SSL,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
    sasl.enabled.mechanisms=PLAIN,${SCRAM.join()}
    listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required ${logins};
    listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
    listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
    listener.name.secure.ssl.client.auth=required
    authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
    super.users=User:ANONYMOUS;User:${username}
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
      command.args.unshift(LOG_DENIALS);
      const [java, file] = [command.args.slice(0, -2), command.args.at(-1)!];
      appendFileSync(file, overrides);
      if (hasUser) return command;
      // A SCRAM user is part of the formatted data.
      rmSync(join(dir, 'data'), { recursive: true });
      const users = SCRAM.map((mechanism) => `--add-scram=${mechanism}=[name=${username},password=${password}]`);
      await run('java', [
        ...java,
        'kafka.tools.StorageTool',
        'format',
        `--cluster-id=${clusterId}`,
        '-c',
        file,
        ...users,
      ]);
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
  const denials = (): string[] =>
    [...readFileSync(join(dir, 'log'), 'utf8').matchAll(DENIAL)].map(
      ([, user, operation, type, name]) => `${user} ${operation} ${type}:${name}`,
    );
  return { server, denials, plainAddress, secureAddress, username, password, certFile, keyFile, down };
}
