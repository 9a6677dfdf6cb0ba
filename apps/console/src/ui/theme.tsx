import type { JSX } from 'preact';

const THEME_ITEM = 'reach.theme.v1';
const root = document.documentElement;

root.dataset.theme = localStorage.getItem(THEME_ITEM) ?? 'system';

export function Theme(): JSX.Element {
  return (
    <select
      aria-label="Theme"
      onChange={({ currentTarget: { value } }) => localStorage.setItem(THEME_ITEM, (root.dataset.theme = value))}
    >
      {['system', 'light', 'dark'].map((theme) => (
        <option value={theme} selected={theme === root.dataset.theme}>
          Theme: {theme}
        </option>
      ))}
    </select>
  );
}
