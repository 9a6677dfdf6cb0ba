/** Shorter secrets are matched only as whole words, so that `1234` leaves an id that contains it alone. */
const MATCHED_ANYWHERE = 8;
/** A regular expression has a limited size, so a long secret is matched in pieces. */
const PIECE_LENGTH = 256;
const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };
/** JSON inside JSON doubles its backslashes at each level. */
const BACKSLASHES = '\\\\{1,7}';

const hex = (code: number, width: number): string => code.toString(16).padStart(width, '0');
const anyCase = (digits: string): string => digits.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

/** The character as itself, or as JSON, a URL or HTML would escape it. */
function spellings(char: string): string {
  if (/[a-zA-Z\d]/.test(char)) return char;
  const units = char.split('').map((unit) => hex(unit.charCodeAt(0), 4));
  const literal = units.map((unit) => `\\u${unit}`).join('');
  const code = char.codePointAt(0)!;
  const forms = [
    units.map((unit) => `${BACKSLASHES}u${anyCase(unit)}`).join(''),
    [...Buffer.from(char)].map((byte) => `%(?:25)?${anyCase(hex(byte, 2))}`).join(''),
    `&(?:#0?${code}|#x${anyCase(hex(code, 2))}${char in ENTITIES ? `|${ENTITIES[char]}` : ''});`,
  ];
  if (char in SHORT_ESCAPES) forms.push(BACKSLASHES + SHORT_ESCAPES[char]);
  if ('"\'/\\'.includes(char)) forms.push(BACKSLASHES + literal);
  if (char === ' ') forms.push('\\+');
  return `(?:${[...forms, literal].join('|')})`;
}

/** Inside longer base64 a secret starts at one of three offsets, and its edges mix with its neighbours. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const alone = bytes.toString('base64');
  const cores = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [alone, alone.replace(/=+$/, ''), ...cores]
    .filter((form) => form.length >= MATCHED_ANYWHERE)
    .flatMap((form) => [form, form.replaceAll('+', '-').replaceAll('/', '_')]);
}

/** The last piece takes the remainder, so that none is short enough to match by chance. */
function piecesOf(text: string): string[] {
  const chars = [...text];
  const count = Math.max(1, Math.floor(chars.length / PIECE_LENGTH));
  return Array.from({ length: count }, (_, at) =>
    chars.slice(at * PIECE_LENGTH, at === count - 1 ? undefined : (at + 1) * PIECE_LENGTH).join(''),
  );
}

/** Matches any of the secrets in any common encoding, the longest first. */
export function patternOf(secrets: readonly string[]): RegExp {
  const forms = new Set(secrets.flatMap((secret) => [secret, ...base64Forms(secret)]).flatMap(piecesOf));
  const sources = [...forms]
    .sort((a, b) => b.length - a.length)
    .map((form) => {
      const source = [...form].map(spellings).join('');
      if (form.length >= MATCHED_ANYWHERE) return source;
      // An escape that ends in a letter or a digit, such as \n or %20, is still the edge of a word.
      return `(?<=^|[^a-zA-Z\\d]|\\\\[a-z]|\\\\u\\w{4}|%\\w\\w)${source}(?![a-zA-Z\\d])`;
    });
  return new RegExp(sources.join('|') || '(?!)', 'g');
}
