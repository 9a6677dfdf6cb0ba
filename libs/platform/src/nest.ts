import 'reflect-metadata';
import type { DynamicModule, INestMicroservice, LoggerService, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { MicroserviceOptions } from '@nestjs/microservices';
import { log } from '#support';
import type { BusServer } from './bus-server.js';

const logger: LoggerService = {
  log: (message: unknown) => log.debug(message),
  warn: (message: unknown) => log.warn(message),
  error: (message: unknown) => log.error(message),
};

export const NEST_OPTIONS = { logger, abortOnError: false };

/** The module, with each value injectable by its class. */
export function providing(module: Type, values: readonly object[]): DynamicModule {
  return { module, providers: values.map((value) => ({ provide: value.constructor, useValue: value })) };
}

export async function startConsumer(module: DynamicModule, strategy: BusServer): Promise<INestMicroservice> {
  const app = await NestFactory.createMicroservice<MicroserviceOptions>(module, { strategy, ...NEST_OPTIONS });
  await app.init();
  await app.listen();
  return app;
}
