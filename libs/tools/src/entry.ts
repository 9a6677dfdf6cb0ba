import { requiredVariables, type ToolConfig } from '#config';
import type { ReachError } from '#events';
import { log, messageOf, SetupError } from '#support';
import type { Context } from './adapter.js';
import { reportOf } from './failure.js';
import { openSource, type Source } from './source.js';
import type { AdaptedTool } from './tool.js';

/** One entry of the config. It opens as soon as its variables are set, and says once why it cannot be used. */
export class Entry {
  private readonly requireVariables: () => void;
  private source?: Promise<Source>;
  /** Why the last attempt to use it failed. */
  error?: ReachError;
  private closed = false;

  constructor(
    readonly config: ToolConfig,
    private readonly context: Context,
  ) {
    const variables = requiredVariables(config);
    this.requireVariables = context.secrets.derive(() => context.secrets.require(variables));
  }

  async tools(): Promise<ReadonlyMap<string, AdaptedTool>> {
    try {
      if (this.closed) throw new Error('The tool-proxy is stopping.');
      this.requireVariables();
      const tools = await (await (this.source ??= this.open())).tools();
      this.error = undefined;
      return tools;
    } catch (thrown) {
      const error = reportOf(thrown, this.config.toolId, this.context.secrets.redactor);
      const { toolId, code, stage, message } = error;
      if (message !== this.error?.message && !this.closed) {
        log.error({ toolId, code, stage }, `Tool ${toolId} cannot be used. ${message}`);
      }
      this.error = error;
      throw thrown;
    }
  }

  private async open(): Promise<Source> {
    try {
      return await openSource(this.config, this.context);
    } catch (error) {
      this.source = undefined;
      throw new SetupError(messageOf(error));
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    const source = await this.source?.catch(() => undefined);
    await source?.close();
  }
}
