// Addresses are #/page/item?query, so every view can be linked to and none needs a route on the server.

export function currentRoute() {
  const [, page, item, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, item: new URLSearchParams(`item=${item}`).get("item") ?? "", query: new URLSearchParams(query) };
}

/**
 * @param {string} page
 * @param {Record<string, string | null | undefined>} [query] Empty values are left out.
 * @param {string} [item]
 */
export function link(page, query = {}, item = "") {
  const kept = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#/${page}${item && `/${encodeURIComponent(item)}`}${kept.size ? `?${kept}` : ""}`;
}

/**
 * The address of this page with some of its query changed.
 * @param {Record<string, string | undefined>} changes
 */
export function linkWith(changes) {
  const { page, item, query } = currentRoute();
  return link(page, { ...Object.fromEntries(query), ...changes }, item);
}

/** @param {string} address */
export function go(address) {
  location.hash = address;
}
