import type { Element } from 'domhandler';

/** What an element's tag, ARIA role and names suggest that it holds. */
export type Role = 'plain' | 'content' | 'furniture' | 'comments' | 'teaser';

const words = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const UNREAD_TAGS = words(`
  script style noscript template title svg math canvas iframe object video audio map
  button select textarea input datalist dialog rt rp`);
/** Not `visibility: hidden`, with which pages hold their text back until a script has run. */
const HIDDEN_STYLE = /display\s*:\s*none/i;
const HIDDEN_CLASS = /(^|\s)(sr-only|visually-?hidden|screen-reader-text)(\s|$)/;

const FURNITURE_TAGS = words('nav aside footer header figcaption menu');
const FURNITURE_ROLES = words('navigation complementary contentinfo banner dialog alertdialog search menu toolbar');
// Chinese sites also write these names in pinyin.
const COMMENTS = words('comment comments commentlist reply replies respond discussion pinglun');
const FURNITURE = words(`
  nav navbar navigation menu breadcrumb breadcrumbs crumb crumbs pagination pager toolbar footer foot sidebar aside
  share shares sharing social follow subscribe subscription newsletter signup login cta
  related recommend recommended recommendations popular trending teaser promo prev previous next
  ad ads advert advertisement advertising sponsor sponsored banner cookie cookies consent modal popup tooltip
  byline author bio meta date timestamp tags tag copyright disclaimer disclosure print
  caption credit credits gallery slideshow carousel
  daohang fenxiang guanggao tuijian xiangguan`);
const CONTENT = words('article articlebody content entry post story body text main');
/** Blog engines put a post's own categories, tags and state among its classes. */
const NOT_A_ROLE = /(^|\s)(tag|category|has|no|with|is)-\S*/g;

export function isUnread({ name, attribs }: Element): boolean {
  if (UNREAD_TAGS.has(name)) return true;
  // A page that hides all of itself shows it again by script.
  if (name === 'body' || name === 'html') return false;
  const { hidden, style, class: classes } = attribs;
  return hidden !== undefined || (!!style && HIDDEN_STYLE.test(style)) || (!!classes && HIDDEN_CLASS.test(classes));
}

export function roleOf({ name, attribs }: Element): Role {
  if (name === 'body' || name === 'html') return 'plain';
  if (attribs.itemprop === 'articleBody') return 'content';
  if (FURNITURE_TAGS.has(name) || FURNITURE_ROLES.has(attribs.role!)) return 'furniture';
  let role: Role = name === 'article' || name === 'main' ? 'content' : 'plain';
  if (!attribs.class && !attribs.id) return role;
  // A heading's id is made from its text.
  const id = /^h\d$/.test(name) ? '' : (attribs.id ?? '');
  const names = `${attribs.class ?? ''} ${id}`.replace(NOT_A_ROLE, ' ');
  for (const found of names.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []) {
    const word = found.toLowerCase();
    if (COMMENTS.has(word)) return 'comments';
    if (FURNITURE.has(word)) role = 'furniture';
    else if (role === 'plain' && CONTENT.has(word)) role = 'content';
  }
  return role;
}
