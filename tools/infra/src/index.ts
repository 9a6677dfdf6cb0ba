export type { InfraOptions } from './plan.js';
export { freePort } from './ports.js';
export { startInfra, type Infra } from './private.js';
export type { Server } from './server.js';
export { ensurePrograms, find, kafkaJars } from './programs.js';
export { startSecureKafka, type SecureKafka } from './secure-kafka.js';
