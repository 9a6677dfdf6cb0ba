export { CLOUD_EVENT_BATCH, cloudEventOverHttp, cloudEventTrace, fromStructured } from './cloud-event.js';
export * from './cron/schedule.js';
export * from './cron/turn.js';
export { MAX_KEPT_BYTES, Mapping, type Mapped, type Signal } from './mapping.js';
export * from './problems.js';
export * from './record.js';
export * from './row.js';
export * from './webhook/signal.js';
export * from './webhook/verify.js';
