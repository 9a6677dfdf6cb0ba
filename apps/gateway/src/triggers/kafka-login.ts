import type { KafkaConfig, SASLOptions } from 'kafkajs';
import type { Environment, KafkaTrigger } from '#config';
import { SetupError } from '#support';
import type { Variables } from './variables.js';

export type KafkaLogin = Pick<KafkaConfig, 'brokers' | 'ssl' | 'sasl'>;

export function kafkaLogin(
  { topic, brokers, brokersEnv, tls, sasl }: KafkaTrigger,
  variables: Variables,
  { servers, namespace }: Environment,
): KafkaLogin {
  const read = (name: string | undefined): string | undefined => name && variables.require(name);
  const own = brokers ?? read(brokersEnv)?.match(/[^\s,]+/g);
  if (!own && !servers) throw new SetupError('Embedded mode has no Kafka: give the trigger brokers or brokersEnv.');
  if (!own && topic.startsWith(`${namespace}.`) && /^(events|tasks\.)/.test(topic.slice(namespace.length + 1)))
    throw new SetupError(`${topic} is one of this install's own topics, and reading it would never end.`);
  // The install's login goes to its own brokers only.
  const install = own ? undefined : servers;
  const { mechanism, username, password } = sasl
    ? { ...sasl, password: read(sasl.passwordEnv) }
    : (install?.kafkaSasl ?? {});
  return {
    brokers: own ?? servers!.kafkaBrokers,
    ssl: tls ? { ca: read(tls.caEnv), cert: read(tls.certEnv), key: read(tls.keyEnv) } : install?.kafkaTls,
    // A copy, since kafkajs adds a function to the login that the bus has given it.
    sasl: mechanism && ({ mechanism, username, password } as SASLOptions),
  };
}
