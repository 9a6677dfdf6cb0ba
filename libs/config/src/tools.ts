import { IsArray, IsOptional, IsString } from 'class-validator';
import { isJsonObject, valueAt } from '#json';
import { matchProblems } from '#match';
import { giveBackFindings } from './give-back.js';
import { under, type Finding } from './problem.js';
import { shapeFindings } from './shape/validate.js';
import { wrongValue } from './shape/words.js';
import { TOOL_SHAPES, toolProblems, type ToolConfig, type ToolPolicy } from './tool-types/index.js';

export class ToolsFile {
  @IsOptional() @IsString() $schema?: string;
  /** Each item's `type` picks its shape. */
  @IsArray() tools!: ToolConfig[];
}

export function toolShapeFindings(tool: unknown): Finding[] {
  if (!isJsonObject(tool)) return [{ path: [], message: wrongValue({ type: 'object' }, tool) }];
  const shape = Object.entries(TOOL_SHAPES).find(([type]) => type === tool.type)?.[1];
  if (shape) return shapeFindings(shape, tool);
  return [{ path: ['type'], message: wrongValue({ enum: Object.keys(TOOL_SHAPES) }, tool.type) }];
}

export function toolsFindings(value: unknown): Finding[] {
  const tools = valueAt(value, ['tools']);
  return [
    ...shapeFindings(ToolsFile, value),
    ...(Array.isArray(tools) ? tools.flatMap((tool, at) => under(['tools', at], toolShapeFindings(tool))) : []),
  ];
}

const policyFindings = ({ confirm, proposeOnlyIf, givesBack }: ToolPolicy, all: readonly ToolConfig[]): Finding[] => [
  ...under(['givesBack'], givesBack ? giveBackFindings(givesBack, all) : []),
  ...under(['confirm'], isJsonObject(confirm) ? matchProblems(confirm) : []),
  ...under(['proposeOnlyIf', 'result'], proposeOnlyIf ? matchProblems(proposeOnlyIf.result) : []),
];

/** What is wrong with a tool that has the right shape. */
export function toolMeaningFindings(tool: ToolConfig, all: readonly ToolConfig[]): Finding[] {
  const overrides = tool.type === 'mcp' ? (tool.tools ?? []) : [];
  return [
    ...toolProblems(tool, all),
    ...policyFindings(tool, all),
    ...overrides.flatMap((policy, at) => under(['tools', at], policyFindings(policy, all))),
  ];
}
