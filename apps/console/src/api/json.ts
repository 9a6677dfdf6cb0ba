interface ExactJson {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
}

const json = JSON as unknown as ExactJson;

/** A number that a double would alter stays as it was written, and `JSON.stringify` writes it back so. */
export function parseExact(text: string): unknown {
  return json.parse(text, (_key, value, context) =>
    typeof value === 'number' && String(value) !== context.source ? json.rawJSON(context.source) : value,
  );
}

export const pretty = (value: unknown): string => JSON.stringify(value, undefined, 2) ?? '';
