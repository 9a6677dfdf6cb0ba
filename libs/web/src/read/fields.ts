import { squeeze } from '../html/dom.js';
import { webUrl } from '../url.js';
import { readDate, type Clock } from './dates.js';
import { knownLocale } from './locale.js';
import { readNumber } from './numbers.js';
import { textToMarkdown } from './text.js';
import type { FieldRule, FieldValue, Format, Reading } from './types.js';

/** What a selector found. */
export interface Match {
  text: string;
  markdown?: string;
  /** It is written for programs, whose numbers are the same in every locale. */
  isData?: true;
}

const MAX_SHOWN_LENGTH = 60;

/** The members of a reading that a rule may be named after. */
const OWN_TYPES = { title: 'text', author: 'text', publishedAt: 'date', tags: 'list', text: 'text' } as const;
type OwnName = keyof typeof OWN_TYPES;
export const OWN_NAMES = Object.keys(OWN_TYPES) as OwnName[];
const isOwn = (name: string): name is OwnName => Object.hasOwn(OWN_TYPES, name);

export const typeOf = ({ name, type = 'text' }: FieldRule): NonNullable<FieldRule['type']> =>
  isOwn(name) ? OWN_TYPES[name] : type;

function valueOf(rule: FieldRule, matches: Match[], clock: Clock, base?: string): FieldValue | undefined {
  const texts = matches.map(({ text }) => text);
  const [first] = texts;
  if (first === undefined) return undefined;
  const own = knownLocale(rule.locale);
  if (rule.name === 'text') return texts.join('\n\n');
  switch (typeOf(rule)) {
    case 'number':
      return readNumber(first, own ?? (matches[0]!.isData ? undefined : clock.locale));
    case 'date':
      return readDate(first, { ...clock, locale: own ?? clock.locale });
    case 'url':
      return webUrl(first, base);
    case 'list':
      return [...new Set(texts.map(squeeze))];
    case 'text':
      return squeeze(first);
  }
}

/** Sets a rule's field, and says whether the matches held a value of its type. */
export function fill(
  reading: Reading,
  rule: FieldRule,
  matches: readonly Match[],
  { by, clock, base }: { by: string; clock: Clock; base?: string },
): boolean {
  const found = matches.filter(({ text }) => text.trim());
  const value = valueOf(rule, found, clock, base);
  if (value === undefined && found.length > 0) {
    const shown = JSON.stringify(squeeze(found[0]!.text).slice(0, MAX_SHOWN_LENGTH));
    const remedy = typeOf(rule) === 'date' ? ' If the order of day and month is in doubt, give the rule a locale.' : '';
    reading.notes.push(`For ${rule.name}, ${by} found ${shown}, which is no clear ${typeOf(rule)}.${remedy}`);
  }
  if (value === undefined) return false;
  Object.assign(isOwn(rule.name) ? reading : reading.fields, { [rule.name]: value });
  if (rule.name === 'text') {
    reading.markdown = found.map(({ text, markdown }) => markdown ?? textToMarkdown(text)).join('\n\n');
  }
  reading.foundBy[rule.name] = by;
  return true;
}

export const isListing = (format: Format): boolean => format === 'feed' || format === 'sitemap';

/** `text` is required unless a rule says otherwise, or the page is only there for its links. */
export function missingRules(reading: Reading, rules: readonly FieldRule[] = []): FieldRule[] {
  const needsText = !rules.some(({ name }) => name === 'text') && !isListing(reading.format);
  return [...rules, ...(needsText ? [{ name: 'text' }] : [])].filter(
    ({ name, required = name === 'text' }: FieldRule) => required && !Object.hasOwn(reading.foundBy, name),
  );
}
