import { MODEL_PRESETS_MS } from './model.js';
import type { ToolConfig } from './shapes.js';
import { isSelect } from './statement.js';

export function toolTimeoutMs(tool: ToolConfig): number {
  return tool.timeoutMs ?? (tool.type === 'model' ? MODEL_PRESETS_MS[tool.preset ?? 'long'] : 30_000);
}

export function toolEffect(tool: ToolConfig): 'read' | 'write' {
  const reads =
    tool.type === 'model' ||
    tool.type === 'web' ||
    (tool.type === 'http' && (tool.method === 'GET' || tool.method === 'HEAD')) ||
    (tool.type === 'sql' && isSelect(tool.statement));
  return tool.effect ?? (reads ? 'read' : 'write');
}
