// Takes the token out of the address, loads the words and the state, and draws the shell.

import { adoptToken } from "./lib/api.js";
import { readRoute } from "./lib/route.js";
import { refreshState, watchServer } from "./lib/server.js";
import { applyTheme } from "./lib/theme.js";
import { loadWords } from "./lib/words.js";
import { Shell } from "./shell/shell.js";
import { html, render } from "./vendor/preact.js";

adoptToken();
readRoute();
applyTheme();
await Promise.all([loadWords(), refreshState()]);
render(html`<${Shell} />`, /** @type {Element} */ (document.getElementById("app")));
watchServer();
