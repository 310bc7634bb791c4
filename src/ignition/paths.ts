// In spec 3, one path may have only one file, directory, link or unit.
import { type Path, type Problem, problemAt, unknownText } from "./config.ts";
import { isMembers, type Members } from "./shape.ts";

/** The config need not be well formed. */
export function pathClashes(config: Members): Problem[] {
  const problems: Problem[] = [];
  const taken = new Map<string, Path>();
  const claim = (path: string, place: Path): void => {
    const first = taken.get(path);
    if (first === undefined) taken.set(path, place);
    else if (place[0] === "storage")
      problems.push(problemAt(place, `repeats the path of ${problemAt(first, "").path}`));
  };
  for (const [unit, place] of entries(config.systemd, ["systemd", "units"])) {
    const path = `/etc/systemd/system/${unit.name}`;
    if (unit.contents) claim(path, place);
    for (const [dropin, at] of entries(unit, [...place, "dropins"])) {
      if (dropin.contents) claim(`${path}.d/${dropin.name}`, at);
    }
  }
  const nodes = ["directories", "files", "links"]
    .flatMap((kind) => entries(config.storage, ["storage", kind]))
    .flatMap(([{ path }, place]) => (typeof path === "string" && !path.includes(unknownText) ? [{ path, place }] : []));
  for (const { path, place } of nodes) claim(path, place);
  const links = new Set(nodes.flatMap(({ path, place }) => (place[1] === "links" ? [path] : [])));
  const lengths = new Set([...links].map((link) => link.length));
  for (const { path, place } of nodes) {
    const isUnderLink = [...lengths].some((length) => path[length] === "/" && links.has(path.slice(0, length)));
    if (isUnderLink) problems.push(problemAt(place, "lies under a link that this config makes: use the link's target"));
  }
  return problems;
}

/** The objects in the list that `path` ends in, each with its own path. */
function entries(parent: unknown, path: Path): [Members, Path][] {
  const items = isMembers(parent) ? parent[String(path.at(-1))] : undefined;
  if (!Array.isArray(items)) return [];
  return items.flatMap((item, index): [Members, Path][] => (isMembers(item) ? [[item, [...path, index]]] : []));
}
