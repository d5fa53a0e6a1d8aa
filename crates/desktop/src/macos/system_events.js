// Run by osascript. A request arrives as JSON on standard input, and none of it is ever read as code.

/**
 * @typedef {{op: string, pid: number, title: string, key: string, role: string, name: string, value: any,
 *   path: string[], max: number, depth: number, chars: number}} Request
 * @typedef {any} Element An object of System Events.
 */

/** @param {"unsupported" | "gone" | "missing" | "disabled"} fault */
function refuse(fault) {
  throw { fault };
}

/** @param {string | null} label */
function bare(label) {
  const trimmed = (label || "").trim().toLowerCase();
  return trimmed.replace(/[.…: ]+$/, "") || trimmed;
}

/** @param {any} properties */
function rectOf({ position, size }) {
  const [x, y, width, height] = [...(position || [0, 0]), ...(size || [0, 0])].map(Math.round);
  return { x, y, width, height };
}

/** @param {Element} element @param {string} key @param {number} chars */
function describe(element, key, chars) {
  const all = element.properties();
  const is_password = all.subrole === "AXSecureTextField";
  const isToggle = ["AXCheckBox", "AXRadioButton"].includes(all.role);
  const hasValue = !is_password && !isToggle && ["string", "number"].includes(typeof all.value);
  const description = all.description === all.roleDescription ? "" : all.description;
  return {
    key,
    role: all.role || "AXUnknown",
    name: all.title || (is_password ? "" : all.name) || description || "",
    value: hasValue ? Array.from(String(all.value)).slice(0, chars).join("") : "",
    rect: rectOf(all),
    is_password,
    is_editable: ["AXTextField", "AXTextArea", "AXComboBox"].includes(all.role),
    is_disabled: all.enabled === false,
    is_focused: all.focused === true,
    is_checked: isToggle && all.value === 1,
    is_selected: all.selected === true,
  };
}

/** A key is the path of indexes from the window. @param {Element} window @param {Request} request */
function walk(window, request) {
  /** @type {object[]} */
  const found = [];
  /** @param {Element} parent @param {number[]} path */
  const visit = (parent, path) => {
    const count = path.length < request.depth ? parent.uiElements.length : 0;
    for (let index = 0; index < count && found.length < request.max; index++) {
      const [child, own] = [parent.uiElements[index], [...path, index]];
      found.push({ ...describe(child, own.join("/"), request.chars), depth: path.length });
      visit(child, own);
    }
  };
  visit(window, []);
  return found;
}

/** @param {Element} element @param {string} name */
function perform(element, name) {
  if (!element.actions.name().includes(name)) refuse("unsupported");
  element.actions.byName(name).perform();
}

/** @param {Element} element @param {string} name @param {any} value */
function set(element, name, value) {
  const attribute = element.attributes.byName(name);
  if (!attribute.exists() || !attribute.settable()) refuse("unsupported");
  attribute.value = value;
}

/** @param {Element} process @param {string[]} path */
function choose(process, path) {
  let item = null;
  for (const wanted of path) {
    /** @type {Element} */
    const items = item ? item.menus[0].menuItems : process.menuBars[0].menuBarItems;
    const index = items.name().map(bare).indexOf(bare(wanted));
    if (index < 0) refuse("missing");
    item = items[index];
    if (!item.enabled()) refuse("disabled");
  }
  perform(item, "AXPress");
}

/** @param {Element} events */
function listWindows(events) {
  return events.processes
    .whose({ backgroundOnly: false })()
    .flatMap((/** @type {Element} */ process) => {
      const [app, pid, isFront] = [process.name(), process.unixId(), process.frontmost()];
      return process.windows.properties().map((/** @type {any} */ all, /** @type {number} */ index) => {
        return { app, pid, title: all.name || "", rect: rectOf(all), is_active: isFront && index === 0 };
      });
    });
}

/** @param {Element} events @param {Request} request */
function answer(events, request) {
  const { op, value } = request;
  if (op === "windows") return listWindows(events);
  const process = events.processes.whose({ unixId: request.pid })[0];
  const titles = process.windows.name().map((/** @type {string | null} */ name) => name || "");
  if (!titles.includes(request.title)) refuse("gone");
  const window = process.windows[titles.indexOf(request.title)];
  const raise = () => {
    perform(window, "AXRaise");
    process.frontmost = true;
  };
  const control = () => {
    const element = request.key
      .split("/")
      .reduce((parent, index) => parent.uiElements[Number(index)], window);
    // The path may have come to lead to another control.
    const now = describe(element, request.key, 0);
    if (now.role !== request.role || (now.name && now.name !== request.name)) refuse("gone");
    return element;
  };
  /** @type {Record<string, () => any>} */
  const operations = {
    controls: () => walk(window, request),
    read: () => describe(control(), request.key, request.chars).value || refuse("unsupported"),
    press: () => perform(control(), "AXPress"),
    focus: () => set(control(), "AXFocused", true),
    set: () => set(control(), "AXValue", value),
    raise,
    menu: () => {
      raise();
      choose(process, request.path);
    },
    minimize: () => set(window, "AXMinimized", value),
    place: () => {
      window.position = value.slice(0, 2);
      window.size = value.slice(2);
    },
    button: () => perform(window.buttons.whose({ subrole: value })[0], "AXPress"),
  };
  return operations[op]();
}

// biome-ignore lint/correctness/noUnusedVariables: osascript calls it.
function run() {
  const { $, Application } = /** @type {any} */ (globalThis);
  const bytes = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
  const request = JSON.parse($.NSString.alloc.initWithDataEncoding(bytes, $.NSUTF8StringEncoding).js);
  try {
    return JSON.stringify({ data: answer(Application("System Events"), request) });
  } catch (error) {
    const { fault, errorNumber } = /** @type {any} */ (error);
    return JSON.stringify({ fault: fault || "error", number: errorNumber });
  }
}
