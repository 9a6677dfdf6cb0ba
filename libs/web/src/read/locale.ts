/** A language tag that `Intl` has data for, from one such as `en_GB`. For any other it would use the machine's own. */
export function knownLocale(tag: string | undefined): string | undefined {
  try {
    return tag ? Intl.DateTimeFormat.supportedLocalesOf(tag.trim().replaceAll('_', '-'))[0] : undefined;
  } catch {
    return undefined;
  }
}

/** The locale of a page that names several, best first. A later one may add a region to the first one's language. */
export function localeOf(...tags: (string | undefined)[]): string | undefined {
  const known = tags.flatMap((tag) => knownLocale(tag) ?? []);
  return known.find((tag) => tag.startsWith(`${known[0]}-`)) ?? known[0];
}

/** Making a format takes far longer than reading a value, and a page's values share one locale. */
function rememberingLast<T>(find: (locale: string) => T): (locale: string) => T {
  let last: [string, T] | undefined;
  return (locale) => (last = last?.[0] === locale ? last : [locale, find(locale)])[1];
}

/** Such as `dmy`. Undefined for English without a region, which is written either way. */
export const dateOrderOf = rememberingLast((locale): string | undefined => {
  const format = new Intl.DateTimeFormat(locale, { calendar: 'gregory' });
  if (format.resolvedOptions().locale === 'en') return undefined;
  const parts = format.formatToParts(0).filter(({ type }) => /^(day|month|year)$/.test(type));
  return parts.map(({ type }) => type[0]).join('');
});

/** The marks that group thousands. Spanish without a region is written either way. */
export const groupMarksOf = rememberingLast((locale): string => {
  if (locale === 'es') return ',.';
  return new Intl.NumberFormat(locale).format(0.5).includes(',') ? '.' : ',';
});
