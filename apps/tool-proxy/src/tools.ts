import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { ToolConfig } from '#config';
import { Platform } from '#platform';
import { openToolRegistry, type ToolRegistry } from '#tools';

export class Secrets {
  constructor(readonly env: Readonly<Record<string, string | undefined>>) {}
}

@Injectable()
export class Tools implements OnModuleDestroy {
  readonly configs: readonly ToolConfig[];
  readonly registry: ToolRegistry;

  constructor({ project, settings }: Platform, { env }: Secrets) {
    this.configs = project.tools;
    this.registry = openToolRegistry({
      tools: project.tools,
      dir: project.dir,
      env,
      maxResultBytes: settings.limits.resultBytes,
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.registry.close();
  }
}
