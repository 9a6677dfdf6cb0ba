import type { JSX } from 'preact';
import { EventPage } from './events/event.js';
import { Events } from './events/events.js';
import { Search } from './events/search.js';
import { Agents, Tools } from './operate/catalogue.js';
import { Confirmations } from './operate/confirmations.js';
import { DeadLetters } from './operate/dead-letters.js';
import { Overview } from './overview/overview.js';
import { Routes } from './routes/routes.js';
import { ChainPage } from './team/chain.js';
import { Claims } from './team/claims.js';
import { Directory } from './team/directory.js';
import { Memory } from './team/memory.js';
import { Negotiations } from './team/negotiations.js';
import { Verdicts } from './team/verdicts.js';
import type { Place } from './ui/place.js';
import { Candidates } from './web/candidates.js';
import { Reports } from './web/reports.js';
import { ReviewPage, Reviews } from './web/reviews.js';
import { Sources } from './web/sources.js';
import { Tasks } from './web/tasks.js';

export interface ConsolePage {
  page: string;
  title: string;
  View: (place: Place) => JSX.Element;
  /** Set where only links lead to it: the page that the menus mark meanwhile. */
  under?: string;
}

export interface MenuItem {
  /** A page, or a section: the pages whose names begin with it and a slash. */
  name: string;
  title: string;
  icon: string;
  /** Lists, one of which must have an item for this to be in the menu. */
  signs?: string[];
}

export const PAGES: ConsolePage[] = [
  { page: 'overview', title: 'Overview', View: Overview },
  { page: 'events', title: 'Events', View: Events },
  { page: 'event', title: 'Event', View: EventPage, under: 'events' },
  { page: 'search', title: 'Search', View: Search, under: 'events' },
  { page: 'tail', title: 'Live tail', View: Events },
  { page: 'dead-letters', title: 'Dead letters', View: DeadLetters },
  { page: 'confirmations', title: 'Confirmations', View: Confirmations },
  { page: 'routes', title: 'Routes', View: Routes },
  { page: 'agents', title: 'Agents', View: Agents },
  { page: 'tools', title: 'Tools', View: Tools },
  { page: 'team/directory', title: 'Directory', View: Directory },
  { page: 'team/negotiations', title: 'Negotiations', View: Negotiations },
  { page: 'team/memory', title: 'Memory', View: Memory },
  { page: 'team/chain', title: 'Causal chain', View: ChainPage, under: 'team/memory' },
  { page: 'team/claims', title: 'Claims', View: Claims },
  { page: 'team/verdicts', title: 'Verdicts', View: Verdicts },
  { page: 'web/reports', title: 'Reports', View: Reports },
  { page: 'web/sources', title: 'Sources', View: Sources },
  { page: 'web/tasks', title: 'Task log', View: Tasks },
  { page: 'web/candidates', title: 'Candidates', View: Candidates },
  { page: 'web/reviews', title: 'Reviews', View: Reviews },
  { page: 'web/review', title: 'Review', View: ReviewPage, under: 'web/reviews' },
];

export const MENU: MenuItem[] = [
  { name: 'overview', title: 'Overview', icon: 'M2 2v12h12M5 10l3-4 2 2 4-5' },
  { name: 'events', title: 'Events', icon: 'M2 4h6M5 8h7M9 12h5' },
  { name: 'tail', title: 'Live tail', icon: 'M1 8h3l2-5 4 10 2-5h3' },
  { name: 'dead-letters', title: 'Dead letters', icon: 'M8 2l6.500 12h-13zM8 7v3M8 12h0' },
  { name: 'confirmations', title: 'Confirmations', icon: 'M2 2h12v12H2zM5 8l2 2 4-4' },
  { name: 'routes', title: 'Routes', icon: 'M2 8h4l3-4h5M6 8l3 4h5M12 2l2 2-2 2M12 10l2 2-2 2' },
  { name: 'agents', title: 'Agents', icon: 'M2 5h12v9H2zM8 2v3M6 9v1M10 9v1' },
  { name: 'tools', title: 'Tools', icon: 'M6 2v3M10 2v3M4 5h8v3a4 4 0 01-8 0zM8 12v3' },
  {
    name: 'team',
    title: 'Team',
    icon: 'M6 3a2 2 0 000 4 2 2 0 000-4M2 13a4 4 0 018 0M11 3.200a2 2 0 010 3.600M12 9.500a4 4 0 012.500 3.500',
    signs: ['directory', 'memory/entries?limit=1', 'claims?limit=1'],
  },
  {
    name: 'web',
    title: 'Web',
    icon: 'M8 2a6 6 0 000 12A6 6 0 008 2C4.500 5 4.500 11 8 14c3.500-3 3.500-9 0-12M2 8h12',
    signs: ['web/sources', 'web/tasks?limit=1'],
  },
];
