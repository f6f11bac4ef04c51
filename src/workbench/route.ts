// All that a page shows is in the address after `#`, so any view is a link, and none of it reaches a server's log.
import { useEffect, useState } from 'preact/hooks';

export interface Route {
  page: string;
  /** Of a table or a saved query. */
  name: string;
  options: Record<string, string>;
  /** Counts the times that the user came here, by a link or the browser's history. */
  visit: number;
}

export function linkTo(page: string, name = '', options: Record<string, string | undefined> = {}): string {
  const given = Object.entries(options).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const search = new URLSearchParams(given).toString();
  return `#/${page}${name && `/${encodeURIComponent(name)}`}${search && `?${search}`}`;
}

function currentRoute(visit: number): Route {
  const [, page = '', name = '', search] = /^#\/([a-z]*)\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return {
    page: page || 'sql',
    // Unlike decodeURIComponent, this takes a link that was cut short.
    name: new URLSearchParams(`name=${name}`).get('name')!,
    options: Object.fromEntries(new URLSearchParams(search)),
    visit,
  };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(() => currentRoute(0));
  useEffect(() => {
    const follow = (): void => setRoute(({ visit }) => currentRoute(visit + 1));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}

/** Records what the page already shows. Back returns to a `step`. */
export function remember(link: string, step = false): void {
  if (link !== location.hash) history[step ? 'pushState' : 'replaceState'](null, '', link);
}
