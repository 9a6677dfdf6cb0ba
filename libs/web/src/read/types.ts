import type { Clock } from './dates.js';

export interface Link {
  url: string;
  text: string;
  /** It is part of the main text, or an item of a feed or a sitemap. */
  inText?: true;
  nofollow?: true;
  /** It leads from a sitemap to a further one. */
  sitemap?: true;
  /** When a feed or a sitemap says that its target was published or changed. */
  at?: string;
}

export interface Content {
  title: string | null;
  author: string | null;
  /** ISO 8601, in UTC. */
  publishedAt: string | null;
  tags: string[];
  /** Those of an HTML page that stand by its headline, outside its main text. */
  prices?: string[];
  text: string;
  markdown: string;
  links: Link[];
}

export type Format = 'html' | 'json' | 'feed' | 'sitemap' | 'pdf' | 'image' | 'audio' | 'text';
export type FieldValue = string | number | string[];

export interface FieldRule {
  name: string;
  /** Tried in order. One that starts with `/` or `(` is XPath, or a JSON Pointer in JSON; any other is CSS. */
  selectors?: string[];
  attribute?: string;
  type?: 'text' | 'number' | 'date' | 'url' | 'list';
  /** A language tag that says how its dates and numbers are written, in place of the page's own. */
  locale?: string;
  required?: boolean;
  /** Tells a model what to look for. */
  description?: string;
}

/** Bytes to be read, and how. */
export interface Input {
  bytes: Uint8Array;
  /** The most that they may unpack to. */
  maxBytes?: number;
  contentType?: string;
  url?: string;
  rules?: readonly FieldRule[];
  clock: Clock;
  /** Gives `evidence` even if no required field is missing. */
  keepSource?: boolean;
  /** Tesseract's names, such as `eng+chi_sim`. Without them there is no OCR. */
  ocrLanguages?: string;
}

export interface Reading extends Content {
  format: Format;
  /** The values of rules that are not named after a member of Content. */
  fields: Record<string, FieldValue>;
  /** What found each field: `rule 1`, `rule 2`, `automatic`, `ocr`, `browser`, `transcriber` or `model`. */
  foundBy: Record<string, string>;
  /** It has scripts, which may add what is missing. */
  hasScripts?: boolean;
  /** Set if a required field is missing: all the visible text, for a model, and the decoded source, for a person. */
  evidence?: { clock: Clock; pageText?: string; source?: string };
  /** What was tried in vain, or could not be tried. */
  notes: string[];
}

/** The most that a file may hold, also once it is unpacked. The sitemap protocol allows as much. */
export const MAX_INPUT_BYTES = 50 * 2 ** 20;

export const NO_CONTENT: Content = {
  title: null,
  author: null,
  publishedAt: null,
  tags: [],
  text: '',
  markdown: '',
  links: [],
};
