import type { TriggerConfig } from '#config';
import type { Ledger } from '#ledger';
import type { Platform } from '#platform';
import { log, messageOf, SetupError } from '#support';
import { Mapping, type Mapped, type Signal } from '#triggers';
import type { Intake } from '../events/intake.js';
import type { Variables } from './variables.js';

/** `disabled` waits for an operator, `failing` for a server. Both keep trying. */
export const STATES = ['starting', 'running', 'failing', 'disabled'] as const;
type State = (typeof STATES)[number];

/** As this replica sees it, since the trigger started here. */
export interface TriggerView {
  triggerId: string;
  type: string;
  status: State;
  since: number;
  cause?: string;
  received: number;
  unmapped: number;
  lastReceivedAt?: number;
  refused?: number;
  nextTickAt?: number;
}

export interface Surroundings {
  platform: Platform;
  ledger: Ledger;
  intake: Intake;
  variables: Variables;
  allTriggers: () => readonly TriggerConfig[];
}

const REPEAT_LOG_MS = 60_000;

export abstract class Trigger<Config extends TriggerConfig = TriggerConfig> {
  protected readonly shown: TriggerView;
  protected readonly stopping: AbortSignal;
  private readonly stopper = new AbortController();
  private readonly mapping: Mapping;
  private running: Promise<void> | undefined;
  private loggedAt = 0;

  constructor(
    readonly config: Config,
    protected readonly around: Surroundings,
  ) {
    const { triggerId, type } = config;
    this.shown = { triggerId, type, status: 'starting', since: Date.now(), received: 0, unmapped: 0 };
    this.mapping = new Mapping(config, around.platform.settings.limits, around.allTriggers);
    this.stopping = AbortSignal.any([this.stopper.signal, around.platform.closing]);
  }

  /** Works until `stopping` aborts. */
  protected abstract run(): Promise<void>;

  view(): TriggerView {
    return this.shown;
  }

  startAfter(predecessor: Promise<unknown>): void {
    this.running = predecessor
      .then(() => (this.stopping.aborted ? undefined : this.run()))
      .catch((error: unknown) => this.failed(error));
  }

  /** Resolves once what it had taken is stored or left for its successor. */
  async stop(): Promise<void> {
    this.stopper.abort();
    await this.running;
  }

  protected map(signal: Signal): Mapped {
    const mapped = this.mapping.map(this.around.ledger.keys.ids.next(), signal);
    this.shown.received++;
    this.shown.lastReceivedAt = Date.now();
    if (mapped.accepted.error) this.shown.unmapped++;
    return mapped;
  }

  protected working(): void {
    const { status, triggerId } = this.shown;
    if (status === 'running') return;
    log.info({ triggerId }, 'A trigger is running');
    Object.assign(this.shown, { status: 'running', since: Date.now(), cause: undefined });
  }

  protected failed(error: unknown): void {
    if (this.stopping.aborted) return;
    const { shown } = this;
    const status = error instanceof SetupError ? 'disabled' : 'failing';
    shown.cause = messageOf(error);
    if (status === shown.status && Date.now() - this.loggedAt < REPEAT_LOG_MS) return;
    if (status !== shown.status) Object.assign(shown, { status, since: Date.now() });
    this.loggedAt = Date.now();
    log.error({ triggerId: shown.triggerId, cause: shown.cause }, `A trigger is ${status}`);
  }
}
