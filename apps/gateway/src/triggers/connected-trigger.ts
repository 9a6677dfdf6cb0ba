import { isDeepStrictEqual } from 'node:util';
import type { TriggerConfig } from '#config';
import { sleep } from '#support';
import { Trigger } from './trigger.js';

const MAX_PAUSE_MS = 5000;

/** A trigger that reads from a server. It connects anew after a failure, and when a secret rotates. */
export abstract class ConnectedTrigger<Config extends TriggerConfig, Login> extends Trigger<Config> {
  /** Throws a SetupError while a variable is missing. */
  protected abstract login(): Login;
  /** Reads for as long as `goesOn` says, then disconnects. */
  protected abstract session(login: Login, goesOn: () => boolean): Promise<void>;

  protected async run(): Promise<void> {
    for (let pauseMs = 0; !this.stopping.aborted;) {
      const startedAt = performance.now();
      try {
        const login = this.login();
        const goesOn = (): boolean => !this.stopping.aborted && isDeepStrictEqual(login, this.login());
        // kafkajs writes into its settings, which would look like a rotation.
        await this.session(structuredClone(login), goesOn);
      } catch (error) {
        this.failed(error);
        const wasSteady = performance.now() - startedAt > 60_000;
        pauseMs = wasSteady ? 250 : Math.min(MAX_PAUSE_MS, pauseMs * 2 || 250);
        await sleep(pauseMs, this.stopping);
      }
    }
  }
}
