import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { ToolConfig } from '#config';
import { canonicalJson } from '#json';
import { Platform } from '#platform';
import { log } from '#support';
import { openToolRegistry, type ToolRegistry } from '#tools';
import { WebServices } from './web/services.js';

export class Secrets {
  constructor(readonly env: Readonly<Record<string, string | undefined>>) {}
}

/** The tools as one reading of the files had them. */
interface Generation {
  configs: readonly ToolConfig[];
  registry: ToolRegistry;
  users: number;
}

/** The tools in force. They change with the files alone, so that no API call can point a credential somewhere new. */
@Injectable()
export class Tools implements OnModuleDestroy {
  private current: Generation;
  /** Oldest first. */
  private readonly retired: Generation[] = [];
  private destroyed = false;

  constructor(
    private readonly platform: Platform,
    private readonly secrets: Secrets,
    private readonly web: WebServices,
  ) {
    this.current = this.open();
    platform.onReload(({ tools }) => {
      if (this.destroyed || canonicalJson(tools) === canonicalJson(this.configs)) return;
      const opened = this.open();
      this.retired.push(this.current);
      this.current = opened;
      log.info({ tools: tools.length }, 'Reloaded the tools');
      this.closeUnused();
    });
  }

  get configs(): readonly ToolConfig[] {
    return this.current.configs;
  }

  get registry(): ToolRegistry {
    return this.current.registry;
  }

  /** Whatever `work` takes from the registry stays open until it ends, also if the tools are reloaded meanwhile. */
  async keepingOpen<T>(work: () => Promise<T>): Promise<T> {
    const generation = this.current;
    generation.users++;
    try {
      return await work();
    } finally {
      generation.users--;
      this.closeUnused();
    }
  }

  async onModuleDestroy(): Promise<void> {
    this.destroyed = true;
    await Promise.all([...this.retired.splice(0), this.current].map(({ registry }) => registry.close()));
  }

  private open(): Generation {
    const { tools, dir, settings } = this.platform.project;
    const { env } = this.secrets;
    const registry = openToolRegistry({
      tools,
      dir,
      env,
      maxResultBytes: settings.limits.resultBytes,
      web: this.web,
    });
    return { configs: tools, registry, users: 0 };
  }

  /** In order, because an old call may go on to use a later generation, as for a precheck. */
  private closeUnused(): void {
    while (this.retired[0]?.users === 0)
      this.platform.inBackground('close the old tools', this.retired.shift()!.registry.close());
  }
}
