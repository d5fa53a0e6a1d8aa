// Places each folder as a constellation, near its relatives. The same files always give the same sky.

/**
 * @typedef {{path: string, lines: number, imports: number[], symbols: string[]}} MapFile
 * @typedef {{path: string, x: number, y: number, radius: number, hue: number, stars: Star[]}} Folder
 * @typedef {{name: string, x: number, y: number, hue: number, count: number}} Region
 */

/**
 * @typedef {object} Star
 * @property {MapFile} file
 * @property {string} name
 * @property {number} x
 * @property {number} y
 * @property {number} size
 * @property {number} rank its place in its folder, the most important first
 * @property {Folder} folder
 * @property {Star[]} imports
 * @property {Star[]} users
 */

/**
 * @typedef {object} Sky
 * @property {Star[]} stars
 * @property {Folder[]} folders
 * @property {Region[]} regions families of folders, which are named from far off
 * @property {[Folder, Folder][]} ties
 * @property {Map<string, Star>} byPath
 * @property {number} importCount
 */

/** Names are wide, so the sky is too. */
export const STRETCH = 1.6;
export const HUES = 5;
const SPACING = 26;
const GAP = 20;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const DIRECTIONS = 24;

/** @param {MapFile[]} files @returns {Sky} the stars are in order of importance, and the folders of size */
export function chart(files) {
  /** @type {Map<string, Folder>} */
  const byFolder = new Map();
  const stars = files.map((file) => {
    const cut = file.path.lastIndexOf("/");
    const path = file.path.slice(0, cut + 1);
    const folder = byFolder.get(path) ?? { path, x: 0, y: 0, radius: 0, hue: 0, stars: [] };
    byFolder.set(path, folder);
    /** @type {Star} */
    const star = {
      file,
      name: file.path.slice(cut + 1),
      x: 0,
      y: 0,
      size: 0,
      rank: 0,
      folder,
      imports: [],
      users: [],
    };
    folder.stars.push(star);
    return star;
  });
  for (const star of stars) {
    star.imports = star.file.imports.map((at) => stars[at]);
    for (const imported of star.imports) imported.users.push(star);
  }
  for (const star of stars)
    star.size = 1.6 + Math.log2(1 + star.file.lines / 60) * 0.6 + Math.log2(1 + star.users.length) * 0.6;

  const folders = [...byFolder.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  const family = families(folders, stars.length);
  place(folders, family);
  for (const folder of folders) scatter(folder);
  return {
    byPath: new Map(stars.map((star) => [star.file.path, star])),
    importCount: stars.reduce((sum, star) => sum + star.imports.length, 0),
    regions: regionsOf(folders, family),
    ties: tiesBetween(stars),
    stars: stars.sort((a, b) => b.size - a.size),
    folders: folders.sort((a, b) => b.stars.length - a.stars.length),
  };
}

/**
 * Each goes in the free place by its last relative that is nearest the middle.
 * @param {Folder[]} folders in order of path
 * @param {(folder: Folder) => string} family
 */
function place(folders, family) {
  /** @type {Folder[]} */
  const placed = [];

  for (const folder of folders) {
    folder.radius = SPACING * (Math.sqrt(folder.stars.length) + 0.5);
    const anchor = placed.at(-1);
    if (anchor) {
      folder.hue = (anchor.hue + (family(anchor) === family(folder) ? 0 : 1)) % HUES;
      let reach = anchor.radius + folder.radius + GAP + 1;
      while (!settle(folder, anchor, reach, placed)) reach *= 1.2;
    }
    placed.push(folder);
  }
}

/** @param {Folder} folder @param {Folder} anchor @param {number} reach @param {Folder[]} placed */
function settle(folder, anchor, reach, placed) {
  const room = (/** @type {Folder} */ other) => other.radius + folder.radius + GAP;
  const distance = (/** @type {{x: number, y: number}} */ a, /** @type {Folder} */ b) =>
    Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
  const near = placed.filter((other) => Math.abs(distance(anchor, other) - reach) < room(other));
  const spots = Array.from({ length: DIRECTIONS }, (_, step) => {
    const angle = (2 * Math.PI * step) / DIRECTIONS + placed.length;
    return { x: anchor.x + reach * Math.cos(angle), y: anchor.y + reach * Math.sin(angle) };
  });
  spots.sort((a, b) => distance(a, placed[0]) - distance(b, placed[0]));
  const free = spots.find((spot) => near.every((other) => distance(spot, other) >= room(other)));
  Object.assign(folder, free);
  return free !== undefined;
}

/**
 * A sunflower's spiral, with the most important file at its heart.
 * @param {Folder} folder
 */
function scatter(folder) {
  folder.x *= STRETCH;
  folder.stars.sort((a, b) => b.size - a.size);
  folder.stars.forEach((star, rank) => {
    const distance = folder.stars.length === 1 ? 0 : SPACING * Math.sqrt(rank + 0.4);
    const angle = rank * GOLDEN_ANGLE + folder.path.length;
    star.rank = rank;
    star.x = folder.x + distance * Math.cos(angle) * STRETCH;
    star.y = folder.y + distance * Math.sin(angle);
  });
}

/**
 * Pairs of folders with imports between them, those with the most first.
 * @param {Star[]} stars
 */
function tiesBetween(stars) {
  /** @type {Map<string, {ends: [Folder, Folder], count: number}>} */
  const ties = new Map();
  for (const { folder, imports } of stars) {
    for (const other of imports.filter((star) => star.folder !== folder)) {
      const key = `${folder.path}\0${other.folder.path}`;
      ties.set(key, { ends: [folder, other.folder], count: (ties.get(key)?.count ?? 0) + 1 });
    }
  }
  return [...ties.values()].sort((a, b) => b.count - a.count).map((tie) => tie.ends);
}

/**
 * A folder's family is its highest ancestor that has no more than a fair share of the files.
 * @param {Folder[]} folders
 * @param {number} total
 */
function families(folders, total) {
  const lineOf = (/** @type {Folder} */ { path }) =>
    [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const folder of folders) {
    for (const path of lineOf(folder)) counts.set(path, (counts.get(path) ?? 0) + folder.stars.length);
  }
  return (/** @type {Folder} */ folder) =>
    lineOf(folder).find((path) => (counts.get(path) ?? 0) <= total / 5) ?? folder.path.slice(0, -1);
}

/** @param {Folder[]} folders @param {(folder: Folder) => string} family @returns {Region[]} the largest first */
function regionsOf(folders, family) {
  /** @type {Map<string, Region>} */
  const regions = new Map();
  // A family may curl round others, so its name goes on its largest folder and not at its middle.
  for (const folder of folders.toSorted((a, b) => b.stars.length - a.stars.length)) {
    const { x, y, hue } = folder;
    const region = regions.get(family(folder)) ?? {
      name: family(folder).split("/").at(-1) || "/",
      x,
      y,
      hue,
      count: 0,
    };
    region.count += folder.stars.length;
    regions.set(family(folder), region);
  }
  return [...regions.values()].sort((a, b) => b.count - a.count);
}
