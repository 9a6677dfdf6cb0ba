import { RawJson, valueAt } from '#json';
import {
  isPlaceholder,
  parseTemplate,
  rootsOf,
  TemplateError,
  TemplateSyntaxError,
  type Part,
  type Placeholder,
  type Scope,
} from './parse.js';

export interface Template<T> {
  roots: Set<string>;
  placeholders: Placeholder[];
  /** Throws TemplateError. A value is never expanded again. */
  fill(scope: Scope): T;
}

export interface TextOptions {
  /** Makes a value safe for where the text is going, or throws TemplateError. */
  encode?(text: string, placeholder: Placeholder): string;
  allowEmpty?: boolean;
}

/** The text of a string, number or boolean. */
export function textOf(value: unknown, placeholder: Placeholder, allowEmpty = false): string {
  if (value === undefined || value === null) throw new TemplateError(placeholder, 'is missing');
  if (value === '' && !allowEmpty) throw new TemplateError(placeholder, 'is empty');
  if (typeof value === 'object' && !(value instanceof RawJson)) {
    throw new TemplateError(placeholder, 'must be a string, a number or a boolean');
  }
  return String(value);
}

/** Throws TemplateSyntaxError. Filling refuses a missing, empty or non-scalar value. */
export function compileText(template: string | Part[], { encode, allowEmpty }: TextOptions = {}): Template<string> {
  const parts = typeof template === 'string' ? parseTemplate(template) : template;
  const placeholders = parts.filter(isPlaceholder);
  const optional = placeholders.find((placeholder) => placeholder.optional);
  if (optional) throw new TemplateSyntaxError(`\${${optional.path.join('.')}?} cannot be optional here.`);
  return {
    roots: rootsOf(placeholders),
    placeholders,
    fill(scope) {
      let filled = '';
      for (const part of parts) {
        if (typeof part === 'string') filled += part;
        else {
          const text = textOf(valueAt(scope, part.path), part, allowEmpty);
          filled += encode ? encode(text, part) : text;
        }
      }
      return filled;
    },
  };
}

/** The placeholder of a template that is nothing else. */
export function solePlaceholder(parts: readonly Part[]): Placeholder | undefined {
  return parts.length === 1 && isPlaceholder(parts[0]) ? parts[0] : undefined;
}

/**
 * For a query parameter, a header or a command's argument: one text as a rule, one for each item where a sole
 * placeholder holds a list, and none where it is optional and absent.
 */
export function compileTexts(template: string, options: TextOptions = {}): Template<string[]> {
  const parts = parseTemplate(template);
  const sole = solePlaceholder(parts);
  if (!sole) {
    const text = compileText(parts, options);
    return { ...text, fill: (scope) => [text.fill(scope)] };
  }
  return {
    roots: rootsOf([sole]),
    placeholders: [sole],
    fill(scope) {
      const value = valueAt(scope, sole.path);
      const items: unknown[] = Array.isArray(value) ? value : [value];
      if (sole.optional && (value === undefined || value === null)) return [];
      if (!sole.optional && items.length === 0) throw new TemplateError(sole, 'is empty');
      return items.map((item) => {
        const text = textOf(item, sole, options.allowEmpty);
        return options.encode ? options.encode(text, sole) : text;
      });
    },
  };
}
