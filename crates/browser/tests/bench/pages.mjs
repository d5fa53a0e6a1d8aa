// Five pages: two as their projects publish them, and three of the kinds that people have an agent work.

import { readFileSync } from "node:fs";
import { join } from "node:path";

/** @param {string} path */
const installed = (path) => readFileSync(join(process.env.COLLIE_DEV_TOOLS ?? "", path), "utf8");
/** @type {(count: number, each: (index: number) => string) => string} */
const times = (count, each) => Array.from({ length: count }, (_, index) => each(index + 1)).join("\n");

const FIELDS = ["First name", "Last name", "Email", "Phone", "Street", "City", "Postcode"];
const SECTIONS = ["Home", "Boots", "Coats", "Tents", "Sale", "Help", "Account"];

/** @param {string} main */
function shop(main) {
  const links = SECTIONS.map((name) => `<li><a href="/${name.toLowerCase()}">${name}</a></li>`).join("");
  return `<header><nav aria-label="Main"><ul>${links}</ul></nav></header><main>${main}</main>
    <footer><p>Prices include tax. <a href="/terms">Terms</a></p></footer>`;
}

const PAGES = {
  "npm's manual": installed("node/lib/node_modules/npm/docs/output/commands/npm-install.html"),
  "Go's memory model": installed("go/go/doc/go_mem.html"),
  "A form": shop(`<h1>Delivery</h1><form>
    ${FIELDS.map((name) => `<div><label>${name} <input required></label></div>`).join("")}
    <div><label>Country <select>${times(10, (n) => `<option>Country ${n}</option>`)}</select></label></div>
    <fieldset><legend>Speed</legend>${times(3, (n) => `<label><input type="radio" name="speed"> ${n} days</label>`)}</fieldset>
    <button>Continue</button></form>`),
  "A shop": shop(
    `<h1>Boots</h1><ul>${times(
      36,
      (n) => `<li><article><img alt="Boot ${n} from the side" width="80" height="80">
      <h2><a href="/boots/${n}">Boot ${n}</a></h2><p>Waterproof leather, for long days on wet hills.</p>
      <div><span>$${80 + n}</span> <button>Add to basket</button></div></article></li>`,
    )}</ul>`,
  ),
  "A table": shop(
    `<h1>Orders</h1><table><tr><th>Pick<th>Order<th>Date<th>Total<th>State<th>Change</tr>${times(
      50,
      (
        n,
      ) => `<tr><td><input type="checkbox" aria-label="Pick ${n}"><td><a href="/orders/${n}">#${1000 + n}</a>
      <td>2030-01-${10 + (n % 20)}<td>$${n * 7}.00<td>Shipped<td><button>Edit</button></tr>`,
    )}</table>`,
  ),
};

/** Each page gets one field and one button, so that the same actions can be timed on all. */
const PROBE = `<input aria-label="Probe"><button onclick="this.nextSibling.textContent++">Count</button><p>0</p>`;

export const pages = Object.entries(PAGES).map(([name, html]) => ({ name, html: html + PROBE }));
