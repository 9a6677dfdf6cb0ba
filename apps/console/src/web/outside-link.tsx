import type { JSX } from 'preact';

/** It shows the address itself, since any other text would be the site's own word for where it leads. */
export function OutsideLink({ url }: { url: string }): JSX.Element {
  if (!/^https?:\/\//.test(url)) return <>{url}</>;
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer">
      {url}
    </a>
  );
}
