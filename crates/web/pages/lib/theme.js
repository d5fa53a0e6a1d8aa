import { remembered } from "./store.js";

export const THEMES = ["system", "light", "dark"];
export const theme = remembered("theme", "system");

export function applyTheme() {
  document.documentElement.dataset.theme = theme.value;
}

theme.watch(applyTheme);
